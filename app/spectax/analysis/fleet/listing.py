"""What the headline and the charts of a view across machines are made from."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from spectax.analysis.fleet.briefs import Census, brief_of
from spectax.analysis.fleet.types import Across, Group, Row


class GroupedRow(NamedTuple):
    group: Group
    row: Row


class Listing(NamedTuple):
    """A view's rows in their order, or as many of them as can be named or drawn.

    With any row come all the others of its machine.
    """

    rows: Sequence[GroupedRow]
    machines: int
    """How many the headline speaks for."""
    census: Census
    """Of all the rows that the headline speaks for, listed or not."""

    @classmethod
    def of(cls, view: Across) -> Self:
        """List a view that holds all its rows."""
        rows = [GroupedRow(group, row) for group in view.groups for row in view.rows_of(group)]
        speaking = speaking_rows(rows)
        briefs = [brief_of(r.pair, r.result, view.workload, view.threshold) for r in speaking]
        return cls(rows, len({row.machine.id for row in speaking}), Census.of(briefs))


def speaking_rows(rows: Sequence[GroupedRow]) -> list[Row]:
    """Give those that a headline speaks for. Simulated machines never speak for measured ones."""
    return [row for group, row in rows if not group.simulated] or [row for _, row in rows]

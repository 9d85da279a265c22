"""A group's figure: which of its rows can be averaged together, and their mean."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from statistics import geometric_mean

from spectax.analysis.fleet.briefs import Brief
from spectax.analysis.fleet.facets import Kind, machines_of
from spectax.analysis.fleet.types import Figure
from spectax.model.phrases import count


def commonest_tests(kinds: Iterable[Kind]) -> str:
    """The `test_set` that most machines ran. A tie goes to the larger set."""
    ran = defaultdict(list)
    for kind in kinds:
        ran[kind.traits.test_count, kind.traits.test_set].append(kind)
    _, test_set = max(ran, key=lambda tests: (len(machines_of(ran[tests])), tests))
    return test_set


def comparable_rows(kinds: Sequence[Kind], usual_tests: str) -> list[Brief]:
    """A group's rows on one set of tests, and within one kernel if it has such, latest first."""
    kinds = [kind for kind in kinds if not kind.traits.cross_kernel] or kinds
    is_usual = any(kind.traits.test_set == usual_tests for kind in kinds)
    tests = usual_tests if is_usual else commonest_tests(kinds)
    rows = chain.from_iterable(kind.rows for kind in kinds if kind.traits.test_set == tests)
    return sorted(rows, key=attrgetter("position"))


def one_for_each_machine(groups: Sequence[Sequence[Brief]], *, alike: bool) -> list[list[Brief]]:
    """In each group, choose each machine's latest row.

    With `alike`, a machine counts with the same mitigations in as many groups as it can, and
    then with the most mitigations. Otherwise another pair would pass for a kernel's effect.
    """
    if alike:
        in_groups = Counter(key for rows in groups for key in set(map(_switches, rows)))
        groups = [
            sorted(rows, key=lambda row: (-in_groups[_switches(row)], -len(_switches(row)[1])))
            for rows in groups
        ]
    # Of one machine's rows the first is kept.
    return [list({row.machine_id: row for row in reversed(rows)}.values()) for rows in groups]


def with_unlike_pairs(groups: Iterable[Sequence[Brief]]) -> set[str]:
    """The ids of the machines that do not count with the same mitigations in all groups."""
    seen: Mapping[str, set[tuple[str, ...]]] = defaultdict(set)
    for rows in groups:
        for machine_id, mitigations in map(_switches, rows):
            seen[machine_id].add(mitigations)
    return {machine_id for machine_id, kinds in seen.items() if len(kinds) > 1}


def _switches(row: Brief) -> tuple[str, tuple[str, ...]]:
    return row.machine_id, tuple(row.traits.mitigations)


def figure_of(
    counted: Sequence[Brief], machines: int, usual_tests: str, unlike: set[str]
) -> Figure:
    """`machines` is how many the whole group has, and `unlike` is from `with_unlike_pairs`."""
    first, ratios = counted[0], [row.relative for row in counted]
    lowest, highest = min(ratios), max(ratios)
    # Rounding must not put the mean of equal ratios outside their range.
    relative = min(max(geometric_mean(ratios), lowest), highest)
    inconclusive = [row.verdict for row in counted].count("inconclusive")
    traits, notes = {row.traits for row in counted}, []
    if others := machines - len(counted):
        notes.append(f"It leaves out {count(others, 'machine')} with other tests or two kernels.")
    if first.traits.test_set != usual_tests:
        notes.append("It rests on other tests than most machines ran.")
    if first.traits.cross_kernel:
        notes.append("It includes whatever else changed between kernels.")
    if any(one.mitigations != first.traits.mitigations for one in traits):
        notes.append("Its machines switched on different mitigations.")
    elif unlike and not unlike.isdisjoint([row.machine_id for row in counted]):
        notes.append("Other mitigations were switched on with other kernels.")
    if inconclusive:
        notes.append(f"It includes {count(inconclusive, 'inconclusive result')}.")
    return Figure(
        relative=relative,
        slowdown=1 / relative - 1,
        lowest=lowest,
        highest=highest,
        machines=len(counted),
        test_count=first.traits.test_count,
        provisional=any(one.provisional for one in traits),
        inconclusive=inconclusive == len(counted),
        cross_kernel=first.traits.cross_kernel,
        comparable=first.traits.test_set == usual_tests,
        note=" ".join(notes) or None,
    )

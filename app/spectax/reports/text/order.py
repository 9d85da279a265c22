"""The order in which pages, charts and files show things: by name, or the largest loss first."""

from collections import defaultdict
from math import inf

from spectax.analysis.comparison.types import Candidate, Comparison
from spectax.analysis.fleet.types import Across, Group
from spectax.model.workloads import workload_order
from spectax.reports.display import Display


def ordered_workloads(comparison: Comparison, display: Display) -> list[str]:
    """By effect, each stands by its worst summary, and those that have none come last."""
    slugs = {test.workload for candidate in comparison.candidates for test in candidate.tests}
    found = sorted(slugs, key=workload_order)
    if display.sort == "effect":
        ratios = defaultdict(list)
        for candidate in comparison.candidates:
            for summary in candidate.workloads:
                ratios[summary.workload].append(summary.relative)
        found.sort(key=lambda slug: min(ratios[slug], default=inf))
    return found


def ordered_candidates(
    comparison: Comparison, display: Display, workload: str | None = None
) -> list[Candidate]:
    """By effect, each stands by its summary of `workload`, or else by its worst summary."""
    if display.sort != "effect":
        return comparison.candidates

    def worst(candidate: Candidate) -> float:
        ratios = (row.relative for row in candidate.workloads if workload in (None, row.workload))
        return min(ratios, default=inf)

    return sorted(comparison.candidates, key=worst)


def ordered_groups(across: Across, display: Display) -> list[Group]:
    """Simulated machines come last in either order."""
    if display.sort != "effect":
        return across.groups
    return sorted(across.groups, key=lambda group: (group.simulated, group.figure.relative))


def ordered_rows(across: Across, display: Display) -> list[int]:
    """The indexes of its rows, group by group. Within a group the costliest is always first."""
    return [index for group in ordered_groups(across, display) for index in group.rows]

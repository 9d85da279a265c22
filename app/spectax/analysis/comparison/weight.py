"""Which of several results matters most. Headlines and the overview follow this one rule."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from spectax.analysis.comparison.types import Summary, Verdict


@dataclass(slots=True, eq=False)
class BriefSummary:
    """The figures of a `Summary` that the rules below read."""

    verdict: Verdict
    relative: float
    low: float | None
    slowest_test: float | None
    """The lowest `relative` of its primary tests that are clearly slower."""
    worst_secondary: float | None
    """The same of its secondary metrics."""
    lowest_bound: float | None
    """Of any inconclusive test."""
    has_only_equivalent_tests: bool


AnySummary = Summary | BriefSummary


def in_brief(result: AnySummary) -> BriefSummary:
    if isinstance(result, BriefSummary):
        return result
    own, tests = (result.verdict, result.relative, result.low), result.breakdown
    if tests is None:
        return BriefSummary(*own, None, None, None, result.test_count == 1)
    others = tests.slower, tests.faster, tests.inconclusive, tests.not_compared
    return BriefSummary(
        *own,
        slowest_test=tests.slowest[0].relative if tests.slowest else None,
        worst_secondary=tests.worst_secondary.relative if tests.worst_secondary else None,
        lowest_bound=tests.lowest,
        has_only_equivalent_tests=not any(others) and not tests.worse_secondary,
    )


def weight(result: AnySummary) -> tuple[int, float]:
    """Sorts the result that should lead first."""
    if result.verdict == "slower":
        return 0, result.relative
    if slowest := in_brief(result).slowest_test:
        return 1, slowest
    distance = abs(math.log(result.relative))
    if result.verdict == "faster" or (result.verdict == "inconclusive" and result.relative < 1):
        return 2, -distance
    if result.verdict == "inconclusive":
        return 3, -distance
    return 5 if is_all_clear(result) else 4, -distance


def is_all_clear(result: AnySummary) -> bool:
    """Whether the workload and each of its tests is equivalent, and no metric is clearly worse."""
    return result.verdict == "equivalent" and in_brief(result).has_only_equivalent_tests


def has_clear_loss(result: AnySummary) -> bool:
    """Whether the workload, or any of its primary tests, is clearly slower."""
    return result.verdict == "slower" or in_brief(result).slowest_test is not None


def largest_loss(result: AnySummary) -> float:
    """The largest clear loss in a result, or 0. Secondary metrics count if nothing else does."""
    brief = in_brief(result)
    if brief.verdict == "slower":
        return 1 - min(brief.relative, brief.slowest_test or 1)
    return 1 - (brief.slowest_test or brief.worst_secondary or 1)


def possible_loss(result: AnySummary) -> float:
    """The most that an inconclusive workload may lose, or else an inconclusive test of it."""
    bound = result.low if result.verdict == "inconclusive" else in_brief(result).lowest_bound
    return 0 if bound is None else 1 - bound


def clear_losses(results: Iterable[AnySummary]) -> list[int]:
    """The indexes of those with a clear loss, the largest first."""
    losses = list(map(largest_loss, results))
    found = [index for index, loss in enumerate(losses) if loss]
    return sorted(found, key=losses.__getitem__, reverse=True)


def possible_losses(
    results: Sequence[AnySummary], threshold: float, *, beside_loss: bool
) -> list[int]:
    """The indexes of those that may hide a loss, the lowest ratio first."""
    found = [
        i for i, one in enumerate(results) if may_hide_loss(one, threshold, beside_loss=beside_loss)
    ]
    return sorted(found, key=lambda index: results[index].relative)


def may_hide_loss(result: AnySummary, threshold: float, *, beside_loss: bool) -> bool:
    """Whether a loss past the threshold is neither proven nor ruled out, and is worth words.

    Beside a clear loss nobody reads an all-clear, so there only a measured loss is worth them.
    """
    if result.verdict == "slower":
        return False
    if beside_loss:
        untold = result.verdict == "inconclusive" and not has_clear_loss(result)
        return untold and (1 - result.relative) * 100 > threshold
    return max(1 - result.relative, possible_loss(result)) * 100 > threshold

"""Which of several results matters most. Headlines and the overview follow this one rule."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from spectax.analysis.comparison.types import Summary, Verdict


@dataclass(slots=True)
class BriefLoss:
    relative: float


@dataclass(slots=True)
class BriefBreakdown:
    slower: int
    slowest: tuple[BriefLoss, ...]
    faster: int
    inconclusive: int
    lowest: float | None
    not_compared: int
    worse_secondary: int
    worst_secondary: BriefLoss | None


@dataclass(slots=True)
class BriefSummary:
    """The fields of a `Summary` that it is ranked and counted by. Thousands are quickly read."""

    relative: float
    low: float | None
    verdict: Verdict
    provisional: bool
    single_host: bool
    test_count: int
    breakdown: BriefBreakdown | None

    @property
    def loss(self) -> float:
        return 1 - self.relative


AnySummary = Summary | BriefSummary


class _HasResult(Protocol):
    @property
    def result(self) -> AnySummary: ...


Item = TypeVar("Item", bound=_HasResult)


def weight(result: AnySummary) -> tuple[int, float]:
    """Sorts the result that should lead first."""
    if result.verdict == "slower":
        return 0, result.relative
    if result.breakdown and result.breakdown.slowest:
        return 1, result.breakdown.slowest[0].relative
    distance = abs(math.log(result.relative))
    if result.verdict == "faster" or (result.verdict == "inconclusive" and result.relative < 1):
        return 2, -distance
    if result.verdict == "inconclusive":
        return 3, -distance
    return 5 if is_all_clear(result) else 4, -distance


def is_all_clear(result: AnySummary) -> bool:
    """Whether the workload and each of its tests is equivalent, and no metric is clearly worse."""
    if result.verdict != "equivalent":
        return False
    tests = result.breakdown
    if tests is None:
        return result.test_count == 1
    others = tests.slower, tests.faster, tests.inconclusive, tests.not_compared
    return not any(others) and not tests.worse_secondary


def has_clear_loss(result: AnySummary) -> bool:
    """Whether the workload, or any of its primary tests, is clearly slower."""
    return result.verdict == "slower" or bool(result.breakdown and result.breakdown.slower)


def largest_loss(result: AnySummary) -> float:
    """The largest clear loss in a result, or 0. Secondary metrics count if nothing else does."""
    losses = [result.loss] if result.verdict == "slower" else []
    if tests := result.breakdown:
        losses += [1 - test.relative for test in tests.slowest]
        if tests.worst_secondary and not losses:
            return 1 - tests.worst_secondary.relative
    return max(losses, default=0)


def possible_loss(result: AnySummary) -> float:
    """The most that an inconclusive workload may lose, or else an inconclusive test of it."""
    if result.verdict == "inconclusive":
        return 0 if result.low is None else 1 - result.low
    if result.breakdown and result.breakdown.lowest is not None:
        return 1 - result.breakdown.lowest
    return 0


def clear_losses(items: Iterable[Item]) -> list[Item]:
    """Those with a clear loss, the largest first."""
    sized = [(loss, item) for item in items if (loss := largest_loss(item.result))]
    return [item for _, item in sorted(sized, key=lambda pair: pair[0], reverse=True)]


def possible_losses(items: Iterable[Item], threshold: float, *, beside_loss: bool) -> list[Item]:
    """Those that may hide a loss, the lowest ratio first."""
    found = (one for one in items if may_hide_loss(one.result, threshold, beside_loss=beside_loss))
    return sorted(found, key=lambda one: one.result.relative)


def may_hide_loss(result: AnySummary, threshold: float, *, beside_loss: bool) -> bool:
    """Whether a loss past the threshold is neither proven nor ruled out, and is worth words.

    Beside a clear loss nobody reads an all-clear, so there only a measured loss is worth them.
    """
    if result.verdict == "slower":
        return False
    if beside_loss:
        untold = result.verdict == "inconclusive" and not has_clear_loss(result)
        return untold and result.loss * 100 > threshold
    return max(result.loss, possible_loss(result)) * 100 > threshold

"""A comparison's configurations in the order of their speed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from spectax.analysis.comparison.types import Comparison, WorkloadResult


class SpeedRank(NamedTuple):
    rank: int
    clearly_behind: bool
    """It is clearly slower than the configuration before it."""


class SpeedOrder(NamedTuple):
    workloads: list[str]
    """Those that decide it: the ones in which every measured candidate has a result."""
    ranks: dict[str, SpeedRank]
    """By the id of each configuration that has a place."""


def speed_order(comparison: Comparison) -> SpeedOrder:
    """Rank by the geometric mean of the shared workloads, in which the baseline stands at 1.

    Only candidates whose means rest on the same tests have a place. Otherwise one would rise
    because its slowest test crashed.
    """
    measured = {c.config.id: c.workloads for c in comparison.candidates if c.workloads}
    names = [[result.workload for result in results] for results in measured.values()]
    shared = [name for name in next(iter(names), []) if all(name in own for own in names)]
    if not shared:
        return SpeedOrder([], {})
    deciding = {
        config_id: [result for result in results if result.workload in shared]
        for config_id, results in measured.items()
    }
    usual = _commonest_tests(deciding.values())
    sides: dict[str, list[WorkloadResult]] = {comparison.baseline.id: []}
    sides |= {config_id: own for config_id, own in deciding.items() if _tests(own) == usual}
    order = sorted(sides, key=lambda one: -_mean([result.relative for result in sides[one]]))
    ranks = {order[0]: SpeedRank(1, clearly_behind=False)}
    for place, config_id in enumerate(order[1:]):
        ranks[config_id] = SpeedRank(place + 2, _apart(sides[order[place]], sides[config_id]))
    return SpeedOrder(shared, ranks)


def _tests(results: Sequence[WorkloadResult]) -> tuple[int, tuple[str, ...]]:
    """How many tests the results rest on, and which."""
    return sum(one.test_count for one in results), tuple(one.test_set for one in results)


def _commonest_tests(sides: Iterable[Sequence[WorkloadResult]]) -> tuple[int, tuple[str, ...]]:
    """A tie goes to the larger set."""
    uses = Counter(map(_tests, sides))
    return max(uses, key=lambda tests: (uses[tests], tests))


def _mean(ratios: Sequence[float]) -> float:
    return geometric_mean(ratios) if ratios else 1


def _apart(faster: Sequence[WorkloadResult], slower: Sequence[WorkloadResult]) -> bool:
    """Whether the results leave no doubt of the order. The baseline has no results itself."""
    lows = [result.low for result in faster if result.low]
    highs = [result.high for result in slower if result.high]
    if len(lows) < len(faster) or len(highs) < len(slower):
        return False
    is_against_baseline = not (faster and slower)
    verdicts = {result.verdict for result in (*faster, *slower)}
    if is_against_baseline and verdicts.isdisjoint(("slower", "faster")):
        return False
    return _mean(lows) > _mean(highs)

"""A workload's geometric mean, with an error that allows for tests moving together."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from spectax.analysis.stats.allowance import Noise
from spectax.analysis.stats.interval import Error, Estimate, NoInterval, unpaired_error, widened
from spectax.analysis.stats.ratio import WEAKEST_FIRST, Ratio
from spectax.analysis.stats.tally import ROUNDING, Spread, mean_of
from spectax.model.phrases import count

CANCELLED = NoInterval(
    "Its tests' deviations cancel exactly, so the noise of their mean is unknown."
)


def estimate_workload(ratios: Sequence[Ratio], without_interval: int) -> Estimate:
    estimates = [ratio.estimate for ratio in ratios]
    log_ratio = mean_of([math.log(estimate.relative) for estimate in estimates])
    basis = min((estimate.basis for estimate in estimates), key=WEAKEST_FIRST.index)
    pairings = {estimate.paired_by for estimate in estimates}
    paired_by = pairings.pop() if len(pairings) == 1 else None
    error: Error | NoInterval
    if without_interval:
        error = NoInterval(f"No interval for {count(without_interval, 'test')} of this workload.")
    elif paired_by:
        error = _paired_error(ratios)
    else:
        error = _unpaired_error(ratios, log_ratio)
    interleaved = all(estimate.interleaved for estimate in estimates)
    # What was not measured may move all the tests together, so it does not average out.
    allowance = Noise(
        mean_of([estimate.allowance.size for estimate in estimates]),
        min(estimate.allowance.degrees for estimate in estimates),
    )
    return Estimate(
        math.exp(log_ratio),
        widened(error, allowance) if isinstance(error, Error) else error,
        basis,
        rebooted=all(estimate.rebooted for estimate in estimates),
        interleaved=interleaved,
        paired_by=paired_by,
        single_host=any(estimate.single_host for estimate in estimates),
        allowance=allowance,
        alternated=all(estimate.alternated for estimate in estimates),
    )


def _unpaired_error(ratios: Sequence[Ratio], log_ratio: float) -> Error | NoInterval:
    old = _clustered([(ratio.sign, ratio.baseline.spread) for ratio in ratios])
    new = _clustered([(ratio.sign, ratio.candidate.spread) for ratio in ratios])
    if old.variance + new.variance <= ROUNDING:
        return CANCELLED
    return unpaired_error(log_ratio, old, new)


def _clustered(tests: Sequence[tuple[int, Spread]]) -> Spread:
    """One side's variance, with its weakest basis and its smallest number of units."""
    of_samples = sum(spread.variance for _, spread in tests if spread.basis == "samples")
    alike: dict[tuple[str, tuple[str, ...]], list[tuple[int, Spread]]] = defaultdict(list)
    for sign, spread in tests:
        if spread.names:
            alike[spread.basis, spread.names].append((sign, spread))
    sums: dict[tuple[str, str], float] = defaultdict(float)
    for (basis, names), own in alike.items():
        signs = np.array([[sign] for sign, _ in own])
        deviations = signs * (np.array([spread.shares for _, spread in own]) - 1)
        n = len(names)
        for name, total in zip(names, deviations.sum(axis=0).tolist(), strict=True):
            sums[basis, name] += total / math.sqrt(n * (n - 1))
    squares = of_samples + math.hypot(*sums.values()) ** 2
    return Spread(
        basis=min((spread.basis for _, spread in tests), key=WEAKEST_FIRST.index),
        units=min(spread.units for _, spread in tests),
        variance=squares / len(tests) ** 2,
    )


def _paired_error(ratios: Sequence[Ratio]) -> Error | NoInterval:
    """The error of the mean over tests that are paired by the same kind of unit.

    When every unit ran every test, this is a one-sample t on the units' mean log ratios.
    """
    sums: dict[Hashable, float] = defaultdict(float)
    centres = [mean_of([*ratio.by_unit.values()]) for ratio in ratios]
    for ratio, centre in zip(ratios, centres, strict=True):
        n = len(ratio.by_unit)
        for unit, log_ratio in ratio.by_unit.items():
            sums[unit] += (log_ratio - centre) / math.sqrt(n * (n - 1))
    variance = (math.hypot(*sums.values()) / len(ratios)) ** 2
    degrees = min(len(ratio.by_unit) for ratio in ratios) - 1
    return Error(variance, degrees, mean_of(centres)) if variance > ROUNDING else CANCELLED

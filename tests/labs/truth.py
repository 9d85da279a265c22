"""What a figure, a verdict and a named worst must be, given a lab's truth."""

import re
from statistics import geometric_mean

from pytest import approx

from tests.labs.generator import BENCHMARKS, NOISE

TOLERANCE = 4 * NOISE
"""Each side strays by the noise, and a noisy stretch lifts a mean a little."""
THRESHOLD = 0.02
CLEAR = 0.03
"""From this size on, an effect that was measured well must have its verdict."""


def near(truth):
    return approx(truth, rel=TOLERANCE)


def benchmark_of(test):
    key = test.workload, test.test, test.params.get("clients"), test.metric
    [found] = [one for one in BENCHMARKS if one[:4] == key]
    return found


def primary_ratios(baseline, candidate, workload):
    return {one: r for one, r in candidate.ratios(baseline, workload).items() if one.primary}


def summary(baseline, candidate, workload):
    """The workload's true `relative`, or None if the sides share no primary benchmark."""
    ratios = primary_ratios(baseline, candidate, workload)
    return geometric_mean(ratios.values()) if ratios else None


def is_whole(baseline, candidate, workload):
    """Whether none of the workload's primary benchmarks crashed or fell to zero."""
    shared = primary_ratios(baseline, candidate, workload)
    return all(one in shared for one in BENCHMARKS if one.primary and one.workload == workload)


def is_well_measured(baseline, candidate):
    """Whether the two were quiet and took turns, so that "inconclusive" would be wrong."""
    machine = baseline.machine
    is_rough = machine.is_noisy or machine.has_rare_baseline or not machine.took_turns
    return baseline.kernel == candidate.kernel and not is_rough


def check_effect(effect, truth, is_decided, is_whole=True):
    """Its size and direction, and its verdict."""
    assert effect.relative == near(truth)
    assert effect.slowdown == approx(1 / effect.relative - 1)
    assert effect.low * (1 - TOLERANCE) <= truth <= effect.high * (1 + TOLERANCE)
    is_none = truth == approx(1)
    # Where a benchmark broke, the others can prove a loss, but no gain.
    is_clear = truth <= 1 - CLEAR or (is_whole and (is_none or truth >= 1 + CLEAR))
    is_true = {
        "slower": truth < 1 and not is_none,
        "faster": truth > 1 and not is_none,
        "equivalent": is_whole and abs(truth - 1) <= THRESHOLD + TOLERANCE,
        "inconclusive": not (is_decided and is_clear),
    }
    assert is_true[effect.verdict], f"{effect.verdict}, where the truth is {truth:.1%}"


def check_summary(result, baseline, candidate, workload):
    """A workload's figure and verdict, and the tests that it names as the worst."""
    ratios, is_decided = (
        primary_ratios(baseline, candidate, workload),
        is_well_measured(baseline, candidate),
    )
    whole = is_whole(baseline, candidate, workload)
    check_effect(result, summary(baseline, candidate, workload), is_decided, whole)
    worst = min(ratios.values())
    assert result.test_count == len(ratios)
    assert 1 / (1 + result.worst_slowdown) == near(worst)
    named = [benchmark_of(test) for test in result.breakdown.slowest]
    assert all(ratios[one] < 1 for one in named)
    if is_decided and worst < 1 - CLEAR:
        assert is_worst(ratios[named[0]], worst)


def is_worst(truth, worst):
    """Two that lie within the noise of each other may change places."""
    return truth <= worst * (1 + 2 * TOLERANCE)


def check_percent(sentence, before, share):
    """The figure that follows the words `before`, which may be rounded to a whole percent."""
    found = re.search(rf"{before} \+?([\d.]+)%", sentence)
    assert found, sentence
    assert float(found[1]) / 100 == approx(share, abs=0.005 + TOLERANCE * (1 + share)), sentence

"""Each host's own ratio, in a pool whose hosts ran both sides."""

import math
from collections.abc import Sequence
from statistics import geometric_mean

from spectax.analysis.comparison.types import TestResult
from spectax.analysis.stats.ratio import LARGEST_RATIO, Ratio

_LARGEST_LOG = math.log(LARGEST_RATIO)


def ratios_of_test(ratio: Ratio) -> dict[str, float]:
    """A ratio that is out of range is left out, as a test's would be."""
    if ratio.estimate.paired_by != "hosts":
        return {}
    logs = sorted((str(host), log) for host, log in ratio.by_unit.items())
    return {host: math.exp(log) for host, log in logs if abs(log) <= _LARGEST_LOG}


def ratios_of_workload(tests: Sequence[TestResult]) -> dict[str, float]:
    """The geometric mean on each host that has all the tests, so that hosts are like for like."""
    return {
        host: geometric_mean(test.host_ratios[host] for test in tests)
        for host in tests[0].host_ratios
        if all(host in test.host_ratios for test in tests)
    }

"""Seeded experiments on campaigns and pools. `python -m tests.analysis.designs` prints the tables.

Each trial measures a workload of two tests, of which a candidate keeps 90%.
"""

import zlib
from functools import partial
from itertools import count

import numpy as np

from spectax.analysis.comparison.pair import pair_up
from spectax.analysis.rounds import rounds_needed
from spectax.analysis.stats.tally import tally
from spectax.model.bundle import CampaignRound
from spectax.model.campaign import PILOT_ROUNDS
from spectax.model.measurement import Measurement
from spectax.model.records import Measurements
from tests.support.records import config, result, run

TRUTH = 0.9
BOOT_NOISE = 0.01
HOST_NOISE = 0.05
TESTS = [result([1], name).test for name in ("one", "other")]
_boot_ids = count()


def _boot(random, level, is_candidate, noise=BOOT_NOISE, **fields):
    """A run in a new boot. Its tests have half of the boot's variance in common."""
    common, *own = random.normal(0, noise / 2**0.5, 1 + len(TESTS)).tolist()
    speed = TRUTH if is_candidate else 1
    measurements = [
        Measurement(test, 5, speed * float(np.exp(level + common + apart)), 1e-5, 0)
        for test, apart in zip(TESTS, own, strict=True)
    ]
    return run(*measurements, boot=str(next(_boot_ids)), **fields)


def _rounds(random, levels, noise=BOOT_NOISE, lost=0.0, first=1, host=None):
    """Two sides' runs. `levels` has the machine's speed in each boot, two for each round."""
    sides = [], []
    for number, of_round in enumerate(np.reshape(levels, (-1, 2)), first):
        campaign = CampaignRound(id=f"on-{host}", round=number)
        for side, level in zip(random.permutation(2), of_round, strict=True):
            if number <= 2 or random.random() >= lost:
                sides[side].append(_boot(random, level, side, noise, campaign=campaign, host=host))
    return sides


def drifting(random, rounds):
    return _rounds(random, -0.01 * np.arange(2 * rounds))


def wandering(random, rounds):
    return _rounds(random, np.cumsum(random.normal(0, 0.01, 2 * rounds)))


def days_differ(random, rounds, lost=0.0):
    """A day has three boots, so some rounds span two days."""
    days = np.repeat(random.normal(0, 0.02, rounds), 3)
    return _rounds(random, days[: 2 * rounds], lost=lost)


def stopping(random, noise, precision=2, most=20):
    old, new = _rounds(random, np.zeros(2 * PILOT_ROUNDS), noise)
    total = rounds_needed(config("old", old), [config("new", new)], precision, most)
    rest = np.zeros(2 * (total - PILOT_ROUNDS))
    more_old, more_new = _rounds(random, rest, noise, first=PILOT_ROUNDS + 1)
    return old + more_old, new + more_new


def pool(random, only_old=0, only_new=0, both=0):
    """Each host has two boots of each side that it runs."""
    sides = [], []
    for number, its_sides in enumerate([[0]] * only_old + [[1]] * only_new + [[0, 1]] * both):
        level = random.normal(0, HOST_NOISE)
        for side in its_sides * 2:
            sides[side].append(_boot(random, level, side, host=f"h{number}"))
    return sides


def campaigns_on_hosts(random, hosts):
    """Three drifting rounds on each host. The cost itself differs by 1% between hosts."""
    sides = [], []
    for number in range(hosts):
        levels = random.normal(0, HOST_NOISE) - 0.01 * np.arange(6)
        old, new = _rounds(random, levels, host=f"h{number}")
        factor = float(np.exp(random.normal(0, 0.01)))
        for one in new:
            scaled = [m._replace(mean=m.mean * factor) for m in one.measurements]
            one.measurements = Measurements.of(scaled)
        sides[0].extend(old)
        sides[1].extend(new)
    return sides


CAMPAIGNS = {
    "3 rounds, drifting by 1% a boot": partial(drifting, rounds=3),
    "5 rounds, drifting by 1% a boot": partial(drifting, rounds=5),
    "5 rounds, wandering by 1% a boot": partial(wandering, rounds=5),
    "5 rounds, on days that differ by 2%": partial(days_differ, rounds=5),
    "the same, losing a fifth of the later boots": partial(days_differ, rounds=5, lost=0.2),
    **{
        f"stopping rule, {noise:.1%} between boots": partial(stopping, noise=noise)
        for noise in (0.003, 0.01, 0.015, 0.02, 0.05)
    },
}
POOLS = {
    "3 hosts against 3 others": partial(pool, only_old=3, only_new=3),
    "10 hosts against 10 others": partial(pool, only_old=10, only_new=10),
    "3 hosts against 17 others": partial(pool, only_old=17, only_new=3),
    "1 host against 9 others": partial(pool, only_old=9, only_new=1),
    "1 host against another": partial(pool, only_old=1, only_new=1),
    "3 hosts that ran both sides": partial(pool, both=3),
    "3 that ran both, beside 3 and 3 that ran one": partial(pool, only_old=3, only_new=3, both=3),
    "2 that ran both, beside 3 and 3 that ran one": partial(pool, only_old=3, only_new=3, both=2),
    "a campaign on each of 3 hosts": partial(campaigns_on_hosts, hosts=3),
}


def coverage(design, trials):
    """How often a test's interval, and the workload's, hold the truth."""
    random = np.random.default_rng(zlib.crc32(design.encode()))
    tests, workloads = [], []
    for _ in range(trials):
        old, new = (CAMPAIGNS | POOLS)[design](random)
        pair = pair_up(tally(config("old", old)), tally(config("new", new)), threshold=2)
        tests += [row.low <= TRUTH <= row.high for row in pair.tests]
        workloads += [row.low <= TRUTH <= row.high for row in pair.workloads]
    return np.mean(tests), np.mean(workloads)


if __name__ == "__main__":
    for name in CAMPAIGNS | POOLS:
        of_test, of_workload = coverage(name, 1000)
        print(f"| {name} | {of_test:.1%} | {of_workload:.1%} |", flush=True)

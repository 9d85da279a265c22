"""Prints the rates of steps that docs/method.md gives: `python -m tests.analysis.history.rates`."""

from random import Random

from spectax.analysis.history.steps import find_steps, latest_first
from tests.support.nightly import nightly

CASES = {
    "unchanged": ([0.99] * 40, 500),
    "the last night is 25% worse": ([0.99] * 39 + [0.7425], 100),
    "5% worse for ten nights": ([0.99] * 30 + [0.9405] * 10, 100),
    "25% worse for three nights": ([0.99] * 37 + [0.7425] * 3, 100),
}


def steps_in(record):
    return latest_first(find_steps(record.configs, record.configs[0].id))


def share_with_steps(levels, histories, **options):
    found = [steps_in(nightly(levels, seed=seed, **options)) for seed in range(histories)]
    return sum(map(bool, found)) / histories


def share_with_noisy_nights(first, nights, histories, noise=0.12):
    """Of 60 nights at one ratio, where the candidate is noisy in some that follow each other."""
    found = 0
    for seed in range(histories):
        random = Random(f"noisy {seed}")
        levels = [0.9] * 60
        levels[first : first + nights] = [
            0.9 * random.lognormvariate(0, noise) for _ in range(nights)
        ]
        found += bool(steps_in(nightly(levels, seed=seed)))
    return found / histories


if __name__ == "__main__":
    for name, (levels, histories) in CASES.items():
        shares = [
            share_with_steps(levels, histories, tests=tests, shared_days=shared_days)
            for shared_days in (True, False)
            for tests in (1, 20)
        ]
        print(f"| {name} | {histories} |", *(f"{share:.1%} |" for share in shares), flush=True)
    for noise, first, nights in (0.12, 45, 15), (0.12, 20, 20), (0.04, 45, 15):
        share = share_with_noisy_nights(first, nights, 300, noise)
        print(f"| {nights} from night {first + 1}, by {noise:.0%} | {share:.1%} |", flush=True)

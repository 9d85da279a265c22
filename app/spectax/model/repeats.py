"""Samples that were stored before: counting them twice would narrow an interval falsely."""

import math
from collections.abc import Sequence

from spectax.model.bundle import Notice

REPEATED_SAMPLES = "repeated-samples"
TELLING_DIGITS = 5


def repeats(old: Sequence[float], new: Sequence[float]) -> bool:
    """Whether one list starts with the whole of the other, and chance is no explanation."""
    shared = min(len(old), len(new))
    if not all(math.isclose(a, b, rel_tol=1e-12) for a, b in zip(old, new, strict=False)):
        return False
    digits = f"{new[0]:.11e}".partition("e")[0].replace(".", "").rstrip("0")
    return len(set(new[:shared])) > 1 or len(digits) >= TELLING_DIGITS


def repeat_notice(run_id: str, earlier_id: str, tests: int) -> Notice:
    return Notice(
        code=REPEATED_SAMPLES,
        message=f"In {tests} test{'s' * (tests != 1)}, the samples of run {run_id} repeat or "
        f"extend those of run {earlier_id}. Measurements that count twice make intervals too "
        "narrow: withdraw one of the two runs.",
    )

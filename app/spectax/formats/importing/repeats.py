"""Files that would count as repeats of one test, though their numbers or names say otherwise."""

import json
import re
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from spectax.formats.toolkit.collector import UNLIKE_REPEATS, UNLIKE_UNNAMED
from spectax.formats.toolkit.notices import notice
from spectax.formats.toolkit.reading import Reading
from spectax.model.bundle import Notice
from spectax.model.phrases import quoted

_NAMELESS = re.compile(r"time|perf stat|query \d+|csv")
_WORD = re.compile(r"[^\W\d_]{2,}|(?<==)\d")


class _Sighting(NamedTuple):
    file: str
    median: float


class Repeats:
    """Compares each file's tests with those of the same name in the request's earlier files.

    Some output does not name its test: psql's `q1.log` and `q2.log` both hold `query 1`.
    """

    def __init__(self) -> None:
        self._firsts: dict[tuple[str, str], _Sighting] = {}

    def doubts(self, file: str, runs: Sequence[Reading]) -> list[Notice]:
        """A warning if a test in `file` seems no repeat of the same test in an earlier file."""
        own: dict[tuple[str, str], _Sighting] = {}
        found: list[Notice] = []
        doubt: list[Notice] = []
        for run in runs:
            config = json.dumps([run.machine, run.config], sort_keys=True)
            for each in (result for result in run.results if result.primary and result.samples):
                key = config, repr((each.workload, each.test, each.params, each.metric, each.unit))
                ours = median(each.samples)
                own[key] = _Sighting(file, ours)
                other, theirs = self._firsts.get(key, own[key])
                factor = UNLIKE_UNNAMED if _NAMELESS.fullmatch(each.test) else UNLIKE_REPEATS
                if not doubt and _are_named_apart(file, other):
                    message = (
                        f"counts as a repeat of {other}, in the same configuration; if the two "
                        "ran under different settings, give each its own `label` or `flags`."
                    )
                    doubt = [notice("pooled-files", message)]
                if not found and max(ours, theirs) > factor * min(ours, theirs):
                    message = (
                        f"{quoted(each.test)} is {ours:g} {each.unit} here and {theirs:g} in "
                        f"{other}, yet they count as repeats; if they measured different things, "
                        "each needs its own `test`, `params` or `label`."
                    )
                    found.append(notice("unlike-repeats", message))
        for key, first in own.items():
            self._firsts.setdefault(key, first)
        return found or doubt


def _are_named_apart(one: str, other: str) -> bool:
    """Whether two files' names differ in a word, as off.log and on.log do, and not in a count."""
    return _WORD.findall(one.lower()) != _WORD.findall(other.lower())

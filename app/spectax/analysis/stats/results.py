"""The results of many runs as flat arrays, so that numpy can work on all of them at once."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spectax.model.measurement import Test
from spectax.model.records import FIGURES, NO_MEASUREMENTS, RunRecord


class Results(NamedTuple):
    """Each array has one entry for each result, run after run."""

    spellings: list[Test]
    """In the order in which they first appear."""
    spelling_index: NDArray[np.int_]
    run_index: NDArray[np.int_]
    figures: NDArray[np.void]


def results_of(runs: Sequence[RunRecord]) -> Results:
    spellings: dict[Test, int] = {}

    # Most runs have the same tests as the run before.
    @cache
    def indexes_of(tests: tuple[Test, ...]) -> NDArray[np.int_]:
        return np.array([spellings.setdefault(test, len(spellings)) for test in tests], int)

    measured = [run.measurements for run in runs] or [NO_MEASUREMENTS]
    spelling_index = np.concatenate([indexes_of(own.tests) for own in measured])
    return Results(
        list(spellings),
        spelling_index,
        run_index=np.repeat(np.arange(len(measured)), [len(own) for own in measured]),
        figures=np.frombuffer(b"".join(own.figures for own in measured), list(FIGURES.items())),
    )

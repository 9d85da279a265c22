"""Leaving tests out of the workloads' summaries."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from spectax.analysis.comparison.recent import with_runs
from spectax.analysis.order import id_of
from spectax.model.measurement import Test
from spectax.model.records import MachineRecord, RunRecord
from spectax.model.values import squeeze


def is_named(test: Test, names: Iterable[str]) -> bool:
    """Whether one of `names` is the test's name or its id."""
    return any(squeeze(name).casefold() in (id_of(test), test.name.casefold()) for name in names)


def without_tests(machine: MachineRecord, tests: Iterable[str]) -> MachineRecord:
    """The machine with the metrics of `tests`, given by name or id, marked as secondary.

    So they count towards no summary, and yet their own results stay in sight.
    """
    excluded = set(tests)
    if not excluded:
        return machine

    @cache
    def marked(test: Test) -> Test:
        return replace(test, primary=False) if is_named(test, excluded) else test

    @cache
    def all_marked(tests: tuple[Test, ...]) -> tuple[Test, ...]:
        return tuple(map(marked, tests))

    def marked_run(run: RunRecord) -> RunRecord:
        measured = run.measurements
        return replace(run, measurements=replace(measured, tests=all_marked(measured.tests)))

    return with_runs(machine, lambda config: map(marked_run, config.runs))

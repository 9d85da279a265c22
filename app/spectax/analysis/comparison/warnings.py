"""A candidate's warnings: what else could explain its numbers, and what limits them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from spectax.analysis.comparison.design import design_warnings, designs_of, order_warnings
from spectax.analysis.comparison.pair import Pair
from spectax.analysis.comparison.surroundings import surroundings
from spectax.analysis.comparison.types import TestResult
from spectax.analysis.stats.interval import NoInterval
from spectax.analysis.stats.tally import Tally
from spectax.model import warnings as w
from spectax.model.phrases import cut
from spectax.model.records import ConfigRecord, RunRecord
from spectax.model.repeats import RepeatNotice
from spectax.model.warnings import AnyWarning, FirstFew

MOST_OF_A_CODE = 4
MOST_WARNINGS = 12
"""Each for the surroundings and for what uploads brought along, which have no other bound."""
LONGEST_MESSAGE = 500


def warnings_of(pair: Pair) -> list[AnyWarning]:
    old, new = pair.baseline.config, pair.candidate.config
    designs = designs_of(pair)
    old_runs = _runs_behind(old, [ratio.baseline for ratio in designs])
    new_runs = _runs_behind(new, [ratio.candidate for ratio in designs])
    return [
        *pair.steps,
        *_coverage(pair),
        *order_warnings(designs),
        *_bounded(surroundings(old, old_runs, new, new_runs)),
        *design_warnings(pair, designs),
        *_values(pair),
        *_simulated([*old_runs, *new_runs]),
        *_bounded([*_uploaded(new, new_runs), *_uploaded(old, old_runs)]),
    ]


def _runs_behind(config: ConfigRecord, tallies: Sequence[Tally]) -> list[RunRecord]:
    """The runs that the tallies rest on. A warning about any other run explains nothing here."""
    used = {run.id for tally in tallies for run in tally.runs}
    return [run for run in config.runs if run.id in used]


def _coverage(pair: Pair) -> Iterator[AnyWarning]:
    old, new = pair.baseline, pair.candidate
    if empty := [side.config.label for side in (old, new) if not side.config.runs]:
        yield w.NoRuns(labels=empty)
    elif not old.tests.keys() & new.tests.keys():
        yield w.NoSharedTests(baseline=old.config.label, candidate=new.config.label)
    elif lone := len(old.tests.keys() ^ new.tests.keys()):
        yield w.DifferentTests(tests=lone)
    if bare := {test.workload for test in pair.tests} - {row.workload for row in pair.workloads}:
        yield w.NoPrimary(workloads=FirstFew.of(sorted(bare)))


def _values(pair: Pair) -> Iterator[AnyWarning]:
    # A warning names tests without their metrics. A secondary metric's own row tells of these.
    if flat := [
        test
        for ratio, test in zip(pair.ratios, pair.tests, strict=True)
        if test.primary
        and isinstance(ratio.estimate.error, NoInterval)
        and ratio.estimate.error.no_spread
    ]:
        yield _odd_tests("no-spread", flat)
    if odd := [
        test
        for test in pair.tests
        if test.primary and (test.baseline_side.outliers or test.side.outliers)
    ]:
        yield _odd_tests("outliers", odd)
    if disputed := [
        test
        for ratio, test in zip(pair.ratios, pair.tests, strict=True)
        if not test.primary
        and any(side.test.primary or side.disputed for side in (ratio.baseline, ratio.candidate))
    ]:
        yield _odd_tests("primary", disputed)


def _odd_tests(
    kind: Literal["no-spread", "outliers", "primary"], tests: Sequence[TestResult]
) -> w.OddTests:
    return w.OddTests(kind=kind, tests=len(tests), names=FirstFew.of(test.test for test in tests))


def _simulated(runs: Sequence[RunRecord]) -> Iterator[AnyWarning]:
    if len({run.simulated for run in runs}) > 1:
        yield w.Circumstance(kind="simulated")


def _uploaded(config: ConfigRecord, runs: Sequence[RunRecord]) -> Iterator[AnyWarning]:
    """The warnings that came with a configuration and its runs, each once."""
    of_state = Counter((notice.code, notice.message) for notice in config.state.warnings)
    of_runs = Counter((notice.code, notice.message) for run in runs for notice in run.warnings)
    repeats = {
        (notice.code, notice.message): w.RepeatedSamples(
            label=config.label,
            run_id=run.id,
            earlier_run_id=notice.earlier_run_id,
            tests=notice.tests,
        )
        for run in runs
        for notice in run.warnings
        if isinstance(notice, RepeatNotice)
    }
    # A run repeats its state's warnings, so the two are joined, not added.
    for (code, message), times in (of_state | of_runs).items():
        yield repeats.get((code, message)) or w.Uploaded(
            label=config.label, uploaded_code=code, text=cut(message, LONGEST_MESSAGE), times=times
        )


def _bounded(found: Iterable[AnyWarning]) -> list[AnyWarning]:
    """The first few, in their order. Every code's first is chosen before any code's second."""
    warnings = list(found)
    seen: Counter[str] = Counter()
    turns = []
    for place, warning in enumerate(warnings):
        if seen[warning.code] < MOST_OF_A_CODE:
            turns.append((seen[warning.code], place))
        seen[warning.code] += 1
    places = sorted(place for _, place in sorted(turns)[:MOST_WARNINGS])
    kept = [warnings[place] for place in places]
    if more := len(warnings) - len(kept):
        kept.append(w.MoreWarnings(count=more))
    return kept

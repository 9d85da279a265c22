"""What the filters did to a comparison that its reader would not expect."""

from collections.abc import Iterator

from spectax.analysis.comparison.baseline import default_baseline
from spectax.analysis.comparison.filter import select
from spectax.analysis.comparison.recent import kernel_key, on_kernels
from spectax.analysis.comparison.types import Comparison, TestRef
from spectax.analysis.history.lineage import lineage_of, lineages
from spectax.model.records import MachineRecord
from spectax.model.warnings import AnyWarning, BaselineSwapped, FirstFew, NoMatch, NothingLeft
from spectax.reports.text.warnings import worded
from spectax.views.toolkit.compare_query import CompareQuery
from spectax.views.toolkit.filters import filters_of, values_of


def drops_runs(query: CompareQuery) -> bool:
    return any(filters_of(type(query))[argument].drops_runs for argument in values_of(query))


def rows_of(comparison: Comparison) -> list[TestRef]:
    """Its tests, with those that give no ratio, each once."""
    rows = {row.id: row for c in comparison.candidates for row in (*c.tests, *c.skipped)}
    return [*rows.values()]


def rows_shown(whole: Comparison, query: CompareQuery) -> Comparison:
    """The comparison after the filters by workload, test and parameter."""
    return select(
        whole,
        query.workload,
        query.test,
        query.param,
        hidden_tests=query.hide_test,
        hidden_params=query.hide_param,
    )


def row_filter_warnings(
    query: CompareQuery, whole: Comparison, shown: Comparison
) -> Iterator[AnyWarning]:
    """Warn if the filters hide every test, and of each value that no test has."""
    rows = rows_of(whole)
    if not rows:
        return
    if not rows_of(shown):
        yield NothingLeft(of="tests")
    for argument, values in values_of(query).items():
        declared = filters_of(type(query))[argument]
        if declared.offered_by:
            offered = {declared.key(value) for row in rows for value in declared.offered_by(row)}
            if strays := [value for value in values if declared.key(value) not in offered]:
                yield NoMatch(argument=argument, values=FirstFew.of(strays))


def narrowed_further(frozen: Comparison, query: CompareQuery) -> Comparison:
    """A permalink's comparison with more rows hidden, and the warnings that this gives."""
    shown = rows_shown(frozen, query)
    warnings = [*row_filter_warnings(query, frozen, shown), *shown.warnings]
    return worded(shown.model_copy(update={"warnings": warnings}))


def run_filter_warnings(
    query: CompareQuery, whole: Comparison, unfiltered: MachineRecord
) -> Iterator[AnyWarning]:
    """Warn if leaving runs out left nothing, changed the baseline, or named what is not there."""
    sides = [config for config in whole.configurations if config.runs]
    had_sides = sum(bool(config.runs) for config in unfiltered.configs) > 1
    if had_sides and (len(sides) < 2 or not whole.baseline.runs):
        yield NothingLeft(of="runs")
    # Each kernel has its own usual baseline.
    usual = default_baseline(on_kernels(unfiltered, query.kernel))
    # A pinned baseline that has no runs has a warning of its own.
    by_default = query.baseline is None and unfiltered.pinned_baseline is None
    if (
        by_default
        and usual
        and usual.runs
        and usual.id != whole.baseline.id
        and whole.baseline.runs
    ):
        # The same mitigations after an update are no other baseline.
        lineage = lineage_of(usual.id, lineages(unfiltered.configs))
        if all(config.id != whole.baseline.id for config in lineage):
            yield BaselineSwapped(usual=usual.label, baseline=whole.baseline.label)
    runs = [run for config in unfiltered.configs for run in config.runs]
    offered = {
        "exclude_run": {run.id for run in runs},
        "exclude_host": {run.host for run in runs if run.host},
        "campaign": {run.campaign.id for run in runs if run.campaign},
    }
    given = values_of(query)
    kernels = {kernel_key(config.state.kernel) for config in unfiltered.configs}
    offered["kernel"] = {one for one in given.get("kernel", ()) if kernel_key(one) in kernels}
    for argument, own in offered.items():
        if strays := sorted(set(given.get(argument, ())) - own):
            yield NoMatch(argument=argument, values=FirstFew.of(strays))


def respelled(query: CompareQuery, whole: Comparison) -> dict[str, list[str]]:
    """The filters' values as the tests spell them, so that one view has one permalink."""
    found, rows = {}, rows_of(whole)
    for argument, values in values_of(query).items():
        declared = filters_of(type(query))[argument]
        if offered_by := declared.offered_by:
            spellings = {declared.key(value): value for row in rows for value in offered_by(row)}
            found[argument] = [spellings.get(key, key) for key in map(declared.key, values)]
        else:
            found[argument] = values
    return found

"""Filters, which only hide rows: no number or verdict depends on them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from spectax.analysis.comparison.types import Candidate, Comparison, TestRef
from spectax.analysis.curves import unfiltered_peaks
from spectax.model.errors import InputError
from spectax.model.values import Value, param_value, squeeze


def row_filter(
    workloads: Iterable[str],
    tests: Iterable[str],
    params: Iterable[str],
    *,
    hidden_tests: Iterable[str] = (),
    hidden_params: Iterable[str] = (),
) -> Callable[[TestRef], bool]:
    """Passes the rows in any of `workloads`, with a name or id in `tests`, that have `params`.

    Each of `params` reads `name=value`; a name given twice takes either value.
    A row that any of `hidden_tests` or `hidden_params` matches does not pass.
    """
    in_workloads, in_tests, wanted = _folded(workloads), _folded(tests), _read_params(params)
    out_tests, unwanted = _folded(hidden_tests), _read_params(hidden_params, "hide_param")

    def shown(row: TestRef) -> bool:
        has = {name.casefold(): _spelled(value) for name, value in row.params.items()}
        return (
            (not in_workloads or row.workload in in_workloads)
            and (not in_tests or row.id in in_tests or row.test.casefold() in in_tests)
            and all(has.get(name) in values for name, values in wanted.items())
            and out_tests.isdisjoint((row.id, row.test.casefold()))
            and not any(has.get(name) in values for name, values in unwanted.items())
        )

    return shown


def select(
    comparison: Comparison,
    workloads: Iterable[str] = (),
    tests: Iterable[str] = (),
    params: Iterable[str] = (),
    *,
    hidden_tests: Sequence[str] = (),
    hidden_params: Sequence[str] = (),
) -> Comparison:
    """The comparison with only the rows that `row_filter` passes."""
    workloads, tests, params = _folded(workloads), _folded(tests), [*filter(str.strip, params)]
    picks_tests = bool(tests or params or hidden_tests or hidden_params)
    if not (workloads or picks_tests):
        return comparison
    shown = row_filter(
        workloads, tests, params, hidden_tests=hidden_tests, hidden_params=hidden_params
    )

    def narrowed(candidate: Candidate) -> Candidate:
        rows = [row for row in candidate.tests if shown(row)]
        left = {row.workload for row in rows}
        return candidate.model_copy(
            update={
                "tests": rows,
                "skipped": [row for row in candidate.skipped if shown(row)],
                "workloads": [row for row in candidate.workloads if row.workload in left],
            }
        )

    found = comparison.model_copy(update={"candidates": [*map(narrowed, comparison.candidates)]})
    if picks_tests:
        found.unfiltered_peaks = unfiltered_peaks(comparison, found)
    return found


def _folded(names: Iterable[str]) -> set[str]:
    return {squeeze(name).casefold() for name in names} - {""}


def _spelled(value: Value) -> str:
    return str(param_value(value)).casefold()


def _read_params(params: Iterable[str], argument: str = "param") -> dict[str, set[str]]:
    wanted = defaultdict(set)
    for param in filter(None, map(squeeze, params)):
        name, equals, value = param.partition("=")
        if not name or not equals:
            raise InputError(argument, f"{param!r} should read NAME=VALUE, such as scale=100")
        wanted[name.strip().casefold()].add(_spelled(value))
    return wanted

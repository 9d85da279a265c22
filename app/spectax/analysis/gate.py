"""Whether a comparison clears a pipeline's bar."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from spectax.analysis.comparison.types import Candidate, Comparison, Effect, TestRef
from spectax.model.errors import InputError
from spectax.model.values import squeeze
from spectax.model.warnings import SpansStep

Outcome = Literal["pass", "fail", "cannot tell"]
WORST_FIRST: tuple[Outcome, ...] = ("fail", "cannot tell", "pass")


class Check(NamedTuple):
    """One of the gate's reasons, and what it is about."""

    outcome: Outcome | None
    """None for a caution, which is told and decides nothing."""
    reason: str
    label: str | None = None
    workload: str | None = None
    test: TestRef | None = None


WARNING_REASONS = {
    "too-many-configs": Check("cannot tell", "the server left some configurations out"),
    "baseline-swapped": Check("cannot tell", "the filters left the usual baseline no runs"),
    "pinned-baseline": Check("cannot tell", "the pinned baseline has no runs here"),
    "not-alternated": Check(
        None, "its boots did not alternate with the baseline's, so drift counts as an effect"
    ),
}
"""The warnings that become reasons of the gate, by their codes."""


class Requirement(NamedTuple):
    fail_below: float
    """A percentage of the baseline's performance."""
    allow_provisional: bool = False
    each_test: bool = False
    """Judge every test and metric that is shown, in place of the workloads' summaries."""


class Asked(NamedTuple):
    """What the comparison's filters name. A workload or test that is absent must not pass."""

    workloads: Sequence[str] = ()
    tests: Sequence[str] = ()
    excluded_tests: Sequence[str] = ()


EVERYTHING = Asked()


class Gate(NamedTuple):
    outcome: Outcome
    """The worst of the checks."""
    checks: list[Check]


def gate(comparison: Comparison, bar: Requirement, asked: Asked = EVERYTHING) -> Gate:
    """Check each candidate against the bar."""
    if not 1 <= bar.fail_below <= 1000:
        raise InputError("--fail-below", "should be a percentage from 1 to 1000, such as 95")
    checks = []
    for candidate in comparison.candidates:
        label = candidate.config.label
        if bar.each_test:
            judged = _test_checks(candidate, bar, asked.excluded_tests)
        else:
            judged = _workload_checks(candidate, bar)
        judged = _unless_stepped(judged, candidate)
        checks += [check._replace(label=label) for check in (*judged, *_warning_checks(candidate))]
    if not comparison.candidates:
        reason = "there is nothing to compare it with"
        checks.append(Check("cannot tell", reason, comparison.baseline.label))
    checks += _warning_checks(comparison)
    checks += _absent(checks, asked.workloads, asked.tests if bar.each_test else ())
    outcomes = [check.outcome for check in checks if check.outcome]
    return Gate(min(outcomes, key=WORST_FIRST.index), checks)


def _warning_checks(holder: Comparison | Candidate) -> list[Check]:
    codes = {warning.code for warning in holder.warnings}
    return [
        check._replace(reason=f"{check.reason} ({code})")
        for code, check in WARNING_REASONS.items()
        if code in codes
    ]


def _unless_stepped(checks: Iterator[Check], candidate: Candidate) -> Iterator[Check]:
    """A figure that mixes the runs before a step with those after it neither passes nor fails."""
    steps = {one.workload: one for one in candidate.warnings if isinstance(one, SpansStep)}
    for check in checks:
        if step := steps.get(check.workload or ""):
            reason = (
                f"its runs span a step, from {step.before:.1%} to {step.after:.1%}; judge the "
                f"runs after it, with --since {step.at.isoformat()} or --latest (step)"
            )
            yield check._replace(outcome="cannot tell", reason=reason)
        else:
            yield check


def _workload_checks(candidate: Candidate, bar: Requirement) -> Iterator[Check]:
    for row in candidate.workloads:
        yield _judge(row, bar)._replace(workload=row.workload)
    # A workload that failed to run must not pass by being absent.
    missing = {row.workload: row.reason for row in candidate.skipped if row.primary}
    for row in candidate.workloads:
        missing.pop(row.workload, None)
    for workload, reason in missing.items():
        yield Check("cannot tell", reason, workload=workload)
    if not candidate.workloads and not missing:
        yield Check("cannot tell", "it shares no primary test with the baseline")


def _test_checks(
    candidate: Candidate, bar: Requirement, excluded: Sequence[str]
) -> Iterator[Check]:
    left_out = {squeeze(name).casefold() for name in excluded}
    tests = [test for test in candidate.tests if left_out.isdisjoint(_names(test))]
    skipped = [test for test in candidate.skipped if left_out.isdisjoint(_names(test))]
    for test in tests:
        yield _judge(test, bar)._replace(workload=test.workload, test=test)
    for one in skipped:
        yield Check("cannot tell", one.reason, workload=one.workload, test=one)
    if not tests and not skipped:
        yield Check("cannot tell", "it has no test to judge")


def _names(test: TestRef) -> tuple[str, str]:
    """What a filter may call it."""
    return test.id, test.test.casefold()


def _absent(checks: Sequence[Check], workloads: Sequence[str], tests: Sequence[str]) -> list[Check]:
    """What was asked for and never checked must not pass."""
    checked_workloads = {check.workload for check in checks}
    checked = [check.test for check in checks if check.test]
    checked_tests = {name for test in checked for name in _names(test)}
    return [
        *(
            Check("cannot tell", "no such workload was compared", workload=slug)
            for slug in workloads
            if squeeze(slug).casefold() not in checked_workloads
        ),
        *(
            Check("cannot tell", f"no test named {name!r} was compared")
            for name in tests
            if squeeze(name).casefold() not in checked_tests
        ),
    ]


def _judge(row: Effect, bar: Requirement) -> Check:
    if row.low is None or row.high is None:
        return Check("cannot tell", "it has no interval")
    if row.provisional and not bar.allow_provisional:
        why = "a side rests on one host" if row.single_host else "reboots were not measured"
        return Check("cannot tell", f"it is provisional, as {why}")
    interval, least = f"its interval, {row.low:.1%} to {row.high:.1%}", bar.fail_below
    if row.high < least / 100:
        return Check("fail", f"{interval}, lies below {least:g}%")
    if row.low >= least / 100:
        return Check("pass", f"{interval}, lies at or above {least:g}%")
    return Check("cannot tell", f"{interval}, includes {least:g}%")

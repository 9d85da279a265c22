"""The gate's reasons and outcome, in words."""

from spectax.analysis.gate import Check, Gate, Requirement
from spectax.model.phrases import plain
from spectax.reports.text.words import test_title


def gate_lines(gate: Gate, bar: Requirement) -> list[str]:
    return [*map(_line, gate.checks), f"--fail-below {bar.fail_below:g}: {gate.outcome}"]


def _line(check: Check) -> str:
    names = [check.label, check.workload]
    if check.test:
        names += [test_title(check.test), check.test.metric]
    parts = [check.outcome, ", ".join(filter(None, names)), check.reason]
    return plain(": ".join(filter(None, parts)))

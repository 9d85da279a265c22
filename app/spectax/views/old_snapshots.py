"""Brings a stored snapshot up to today's format. No other code knows of the earlier ones.

A change to a view's result that stored snapshots do not fit takes a few lines here, in the function
for that kind of view. Each works on the parsed JSON in place, and changes no number.
"""

import json
from collections.abc import Callable
from typing import Any

from spectax.analysis.comparison.breakdown import breakdowns
from spectax.analysis.comparison.types import Skipped, TestResult

Json = dict[str, Any]


def brought_up_to_date(snapshot: Json) -> Json:
    if snapshot["format"] == 1:
        _FROM_FORMAT_1[snapshot["view"]["kind"]](snapshot)
        _join_warnings(snapshot)
        snapshot["format"] = 2
    return snapshot


def can_be_masked(text: str) -> bool:
    """The earliest snapshots hold warnings as sentences alone, which may name any host."""
    snapshot = json.loads(text)
    return bool(snapshot["format"] > 1 or "warning_facts" in snapshot)


def _comparison(comparison: Json) -> None:
    _add_evidence(comparison["baseline"])
    for candidate in comparison["candidates"]:
        _add_evidence(candidate["config"])
        _join_warnings(candidate, candidate["config"]["label"])
        _add_breakdowns(candidate)
        if any(warning["code"] == "not-alternated" for warning in candidate["warnings"]):
            for row in (*candidate["tests"], *candidate["workloads"]):
                row["alternated"] = False


def _costs(attribution: Json) -> None:
    for cost in attribution["costs"]:
        for context in cost["contexts"]:
            _add_evidence(context["baseline"])
            _add_evidence(context["config"])
            _join_warnings(context)
    for unattributed in attribution["unattributed"]:
        _add_evidence(unattributed["config"])


def _exposure(tradeoffs: Json) -> None:
    for tradeoff in tradeoffs["configs"]:
        config = tradeoff["config"]
        _add_evidence(config)
        _join_warnings(tradeoff, config["label"])
        if tradeoff.get("mattering") is None:
            # No threat was asked for, so every open flaw matters.
            tradeoff["mattering"] = config["exposure"]


def _history(history: Json) -> None:
    """Its configurations have always had their `evidence`."""


def _across(across: Json) -> None:
    for row in across["rows"]:
        _join_warnings(row["pair"])
        for config in (row["pair"]["baseline"], row["pair"]["config"]):
            _add_evidence(config)
            if not config.get("exposure"):
                config["exposure"] = [_open_flaw(title, across) for title in config["exposed"]]


_FROM_FORMAT_1: dict[str, Callable[[Json], None]] = {
    "compare": _comparison,
    "costs": _costs,
    "exposure": _exposure,
    "history": _history,
    "across": _across,
}


def _join_warnings(holder: Json, label: str | None = None) -> None:
    """Format 1 keeps the warnings' fields in a second list, or not at all."""
    notices = holder.get("warnings", [])
    all_fields = holder.get("warning_facts") or [_fields_of(notice, label) for notice in notices]
    holder["warnings"] = [
        fields | notice for fields, notice in zip(all_fields, notices, strict=True)
    ]
    for warning in holder["warnings"]:
        if warning["kind"] == "unequal-boots":
            # It holds only for the intervals of method 1, so it is kept as text.
            label, text = holder["config"]["label"], warning["message"]
            warning |= _as_text(label, warning["code"], text)


def _fields_of(notice: Json, label: str | None) -> Json:
    """`label` is that of the configuration whose runs may have brought the warning."""
    code, message = notice["code"], notice["message"]
    if label and message.startswith(f"{label}: "):
        return _as_text(label, code, message.removeprefix(f"{label}: "))
    return {"kind": "verbatim", "stored_code": code}


def _as_text(label: str, code: str, text: str) -> Json:
    return {"kind": "uploaded", "label": label, "uploaded_code": code, "text": text, "times": 1}


def _add_evidence(config: Json) -> None:
    if config.get("evidence") is None:
        config["evidence"] = "report" if config["reported"] else "none"


def _add_breakdowns(candidate: Json) -> None:
    """Work out each missing breakdown, unless a filter hid some of the workload's tests."""
    missing = [row for row in candidate["workloads"] if not row.get("breakdown")]
    if not missing:
        return
    tests = [TestResult.model_validate(test) for test in candidate["tests"]]
    found = breakdowns(tests, [Skipped.model_validate(test) for test in candidate["skipped"]])
    for row in missing:
        shown = sum(test.primary and test.workload == row["workload"] for test in tests)
        if shown == row["test_count"]:
            row["breakdown"] = found[row["workload"]].model_dump()


def _open_flaw(title: str, across: Json) -> Json:
    """A flaw of which the snapshot has only the title, and the CVEs of all rows together."""
    cves = across["cves"].get(title, [])
    return {"name": title, "title": title, "status": "vulnerable", "text": "", "cves": cves}

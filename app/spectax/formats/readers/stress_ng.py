"""stress-ng's `--metrics` and `--metrics-brief`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from spectax.formats.importing.options import ImportOptions
from spectax.formats.toolkit.collector import Collector, ToolRun
from spectax.formats.toolkit.commands import invocation
from spectax.formats.toolkit.lines import COUNT, LEAD, TWO_PLACES, Grammar, Line, as_name
from spectax.formats.toolkit.metrics import Metric
from spectax.formats.toolkit.reading import Reader, Reading
from spectax.model.limits import Limits
from spectax.model.values import Value, param_value

_PROGRAM = rf"{LEAD}stress-ng: (?:[\d:.]{{8,12}} )?"
_INFO = rf"{_PROGRAM}(?:info|metrc): \[{COUNT}\]"
_STRESSOR = r"([a-z0-9][\w-]{0,40})"
_LINES = Grammar(
    hogs=rf"{_INFO} dispatching hogs: (.{{1,10000}})",
    rates=rf"{_INFO} {_STRESSOR} \d+ [\d.]+ [\d.]+ [\d.]+ {TWO_PLACES} {TWO_PLACES}(?: .*)?",
    failed=rf"{_INFO} (?:failed|metrics untrustworthy): [1-9]\d*: (.{{1,10000}})",
    end=rf"{_INFO} (successful|unsuccessful) run completed.*",
    error=rf"{_PROGRAM}(?:fail|error): \[{COUNT}\] (?:stress-ng-)?{_STRESSOR}[: ].*",
    command=invocation("stress-ng"),
)
_RATE = Metric("throughput", "bogo ops/s", "higher")
_CPU_RATE = Metric("throughput per CPU second", "bogo ops/s", "higher")


@dataclass
class _Invocation:
    """One call of stress-ng, which may run many stressors."""

    line: int
    workers: dict[str, int]
    """How many workers each stressor had."""
    command: str
    rates: list[Line] = field(default_factory=list)
    failed: set[str] = field(default_factory=set)
    outcome: str = ""


def recognises(text: str) -> bool:
    if "stress-ng: " not in text:
        return False
    return _LINES.finds(text, hogs="hogs:", end="run completed", rates="bogo ops")


def read(text: str, options: ImportOptions, limits: Limits) -> list[Reading]:
    collector = Collector("stress-ng", "stress-ng", limits)
    for call in _invocations(text, collector):
        if call.outcome == "unsuccessful" and not call.failed:
            collector.failed(call.line, "stress-ng calls it unsuccessful")
        elif not call.rates:
            collector.incomplete(call.line, "the table that `--metrics-brief` prints")
        else:
            _add(call, collector)
    return collector.readings("the output of a run with `--metrics-brief`", unprinted="its method")


def _invocations(text: str, collector: Collector) -> Iterator[_Invocation]:
    """The calls in `text`. Process ids tell apart the lines of calls that ran side by side."""
    calls: dict[str, _Invocation] = {}
    latest, command = None, ""
    for line in _LINES.scan(text):
        if line.kind == "command":
            command = line.fields[0]
            continue
        process, subject, *_ = line.fields
        subject = subject.replace("_", "-")
        if line.kind == "hogs":
            if process in calls:
                yield calls.pop(process)
            hogs = re.findall(rf"\b{COUNT} {_STRESSOR}", subject)
            workers = {name: int(count) for count, name in hogs}
            latest = calls[process] = _Invocation(line.number, workers, command)
        elif line.kind == "error":
            # A worker reports under an id of its own.
            if latest and subject in latest.workers:
                latest.failed.add(subject)
        elif process not in calls:
            if line.kind == "rates":
                collector.incomplete(line.number, "its head (`dispatching hogs: …`)")
        elif line.kind == "rates":
            calls[process].rates.append(line)
        elif line.kind == "failed":
            calls[process].failed.update(re.findall(rf"{_STRESSOR} \(\d+\)", subject))
        else:
            calls[process].outcome = subject
    yield from calls.values()


def _add(call: _Invocation, collector: Collector) -> None:
    if not call.outcome:
        collector.incomplete(call.line, "its verdict (`successful run completed`)")
        return
    unreported = dict(call.workers)
    for line in call.rates:
        _, name, rate, cpu_rate = line.fields
        name = name.replace("_", "-")
        unreported.pop(name, None)
        if name not in call.workers:
            collector.incomplete(line.number, f"the number of {name} workers")
        elif name in call.failed:
            collector.failed(line.number, f"stress-ng reports a fault in {name}")
        elif not float(rate):
            collector.failed(line.number, f"{name} did no work")
        else:
            values = {_RATE: float(rate), _CPU_RATE: float(cpu_rate) or None}
            params: dict[str, Value] = {"workers": call.workers[name]}
            given = _options_in(call.command).get(name, {})
            collector.add(
                ToolRun(line.number, f"stress-ng {name}", values, params=params, options=given)
            )
    if unreported:
        collector.failed(call.line, as_name(f"no figure is given for {', '.join(unreported)}"))


@lru_cache(maxsize=1)  # One command line may stand above many runs.
def _options_in(arguments: str) -> dict[str, dict[str, Value]]:
    """Each stressor's own options, such as `--cpu-method fft`, but for how long it runs."""
    found: dict[str, dict[str, Value]] = {}
    for stressor, option, value in re.findall(r"--(\w+)-([\w-]+)(?:[ =]([^-\s]\S*))?", arguments):
        if option != "ops":
            given = param_value(as_name(value or "true"))
            found.setdefault(stressor, {})[as_name(option)] = given
    return found


READER = Reader("stress-ng", recognises, read)

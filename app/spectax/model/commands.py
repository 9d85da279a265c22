"""Tells a test apart from its namesakes when the agent ran it with another command.

A run has a digest of its command in `environment`. A machine's first command for a test keeps the
test as it is named, and so do runs that recorded none. Any other adds the parameter `command`.
"""

import json
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from spectax.model.concealing import digested
from spectax.model.measurement import Test, read_test
from spectax.model.phrases import cut
from spectax.model.records import RunRecord

_FACT = "command of "


def command_fact(test: Test) -> str:
    """The name under which `environment` has the test's command. Its metrics share it."""
    identity = digested(json.dumps([test.workload, test.name, test.params]))
    return f"{_FACT}{cut(test.name, 60)} {identity}"


def find_changed_commands(runs: Iterable[RunRecord]) -> None:
    """Fill in `changed_commands` for the runs of one machine."""
    firsts: dict[str, str] = {}
    for run in sorted(runs, key=lambda run: run.measured_at):
        for fact, command in run.environment.items():
            if fact.startswith(_FACT) and firsts.setdefault(fact, str(command)) != str(command):
                run.changed_commands[fact] = str(command)


def told_apart(run: RunRecord, tests: tuple[Test, ...]) -> tuple[Test, ...]:
    """The run's tests, with the parameter `command` where that has changed."""
    if not run.changed_commands:
        return tests
    return tuple(
        _with_command(test, command)
        if (command := run.changed_commands.get(command_fact(test)))
        else test
        for test in tests
    )


@lru_cache(maxsize=8192)
def _with_command(test: Test, command: str) -> Test:
    """It keeps the `spelling` under which its samples are stored."""
    fields = test.reported() | {"params": {**test.params, "command": command}}
    return replace(read_test(json.dumps([*fields.values()])), spelling=test.spelling)

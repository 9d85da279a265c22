"""The canonical state of a configuration."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from spectax.model.bundle import Config, Notice

STATE_VERSION = 1


@dataclass(frozen=True)
class Vulnerability:
    status: str
    mechanism: str
    parts: Mapping[str, str]
    text: str
    origin: str


@dataclass(frozen=True)
class State:
    key: str
    key_without_label: str
    label: str | None
    kernel: str
    microcode: str | None
    smt: bool | None
    pcid: bool | None
    reported: bool
    vulnerabilities: Mapping[str, Vulnerability]
    facts: Mapping[str, str]
    active: frozenset[str]
    rank: tuple[int, ...]
    warnings: tuple[Notice, ...]


class Change(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)
    name: str
    old: str = Field(alias="from")
    new: str = Field(alias="to")
    kind: str
    title: str


class Exposure(BaseModel):
    name: str
    title: str
    status: str
    text: str
    cves: list[str]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def state_of(config: Config) -> State:
    texts = dict(config.vulnerabilities)
    if "pti" in config.flags:
        on = config.flags["pti"] in ("on", 1)
        texts.setdefault("meltdown", "Mitigation: PTI" if on else "Vulnerable")
    status = {"M": "mitigated", "V": "vulnerable", "N": "not affected"}
    found = {
        name: Vulnerability(status.get(text[:1], "unknown"), text, {}, text, "kernel")
        for name, text in texts.items()
    }
    facts = {"kernel": config.kernel, **texts}
    facts |= {name: str(value) for name, value in config.flags.items() if name != "pti"}
    rank = (int(not found), -sum(v.status == "vulnerable" for v in found.values()))
    return State(
        _digest([facts, config.label]), _digest(facts), config.label, config.kernel,
        config.microcode, None, None, bool(found), found, facts, frozenset(), rank, (),
    )


def changes(old: State, new: State) -> list[Change]:
    return [
        Change(
            name=name, old=old.facts.get(name, "not reported"),
            new=new.facts.get(name, "not reported"),
            kind="kernel" if name == "kernel" else "mitigation",
            title="PTI" if name == "meltdown" else name,
        )
        for name in {**old.facts, **new.facts}
        if old.facts.get(name) != new.facts.get(name)
    ]


def describe(changes: Sequence[Change]) -> str:
    return " and ".join(change.title for change in changes)


def names(states: Sequence[State]) -> list[str]:
    return [state.label or " ".join(state.facts.values()) for state in states]


def exposure(state: State) -> list[Exposure]:
    return [
        Exposure(name=name, title=name, status=v.status, text=v.text, cves=[])
        for name, v in state.vulnerabilities.items()
        if v.status == "vulnerable"
    ]


def kernel_order(kernel: str) -> tuple[Any, ...]:
    return tuple(map(int, re.findall(r"\d+", kernel)))

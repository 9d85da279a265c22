"""A configuration's state, and the key that its spellings share."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal
from unicodedata import normalize

from spectax.model.bundle import Config, KernelSettings, Notice
from spectax.model.flaws import FLAWS, flaw_order
from spectax.model.flaws.record import Gap, Opening
from spectax.model.state.implied import implied_by
from spectax.model.state.parts import is_active, part_title
from spectax.model.state.process import TITLES, is_implied, is_protected, read_process
from spectax.model.state.reconciling import Findings, is_switch, reconcile
from spectax.model.state.requests import AUTO, BLANKET, CMDLINE, FLAGS, OFF, ON, flag_value
from spectax.model.state.switches import target_of
from spectax.model.state.versions import kernel_name, microcode_name
from spectax.model.state.wording import (
    KERNEL,
    MITIGATED,
    NOT_REPORTED,
    UNREPORTED,
    VULNERABLE,
    Vulnerability,
)
from spectax.model.values import squeeze

STATE_VERSION = 3
"""The version of the keys. Raise it when a report's key changes, to have stored keys renewed."""

Evidence = Literal["report", "settings", "none"]

_LARGEST_CACHED = 8192
_SETTING_TITLES = {"pti": "PTI", "ibpb": "IBPB", "stibp": "STIBP", "spectre_bhi": "BHI"}


@dataclass(frozen=True, slots=True)
class Fact:
    """Something besides the vulnerabilities that tells configurations apart."""

    kind: str
    title: str
    value: str
    identity: str | None
    """What enters the key. None for the usual value, such as PCID on."""


@dataclass(frozen=True, slots=True)
class State:
    key: str
    """Equal exactly when two reports are one configuration."""
    key_without_label: str
    mitigation_key: str
    """A key of the vulnerabilities alone, whatever the kernel, the microcode and the rest."""
    label: str | None
    kernel: str
    microcode: str | None
    smt: bool | None
    pcid: bool | None
    reported: bool
    vulnerabilities: Mapping[str, Vulnerability] = field(hash=False)
    facts: Mapping[str, str] = field(hash=False)
    """Everything that is compared but the label, for display."""
    active: frozenset[str]
    rank: tuple[int, ...]
    """Sorts the least mitigated first, and those not reported last."""
    warnings: tuple[Notice, ...] = field(hash=False)
    details: Mapping[str, Fact] = field(hash=False)
    assumed: frozenset[str]
    """The vulnerabilities that follow from `mitigations=off` alone, with no report."""
    implied: Mapping[str, Sequence[Opening]] = field(hash=False)
    """What the settings may open besides, of the flaws that are not reported."""
    switched: bool
    """Something asks for other mitigations than the kernel's default."""
    hypervisor: "State | None"
    is_smt_stated: bool = field(default=False, compare=False)
    """SMT is known from more than the wording of the vulnerabilities."""
    cmdline: str | None = field(default=None, compare=False)
    """The boot parameters as this report spelled them, or None if it gave no command line."""

    @property
    def evidence(self) -> Evidence:
        """The best source that tells of its vulnerabilities."""
        if any(entry.origin == KERNEL for entry in self.vulnerabilities.values()):
            return "report"
        has_switch = any(fact.kind == "mitigation" for fact in self.details.values())
        return "settings" if self.vulnerabilities or self.implied or has_switch else "none"

    def vulnerability(self, name: str) -> Vulnerability:
        return self.vulnerabilities.get(name, UNREPORTED)


def state_of(config: Config) -> State:
    spelling = config.model_dump_json(exclude_defaults=True)
    return _cached(spelling) if len(spelling) <= _LARGEST_CACHED else _guest_state(config)


@lru_cache(maxsize=4096)
def _cached(spelling: str) -> State:
    return _guest_state(Config.model_validate_json(spelling))


def _guest_state(config: Config) -> State:
    host = _state(config.hypervisor, None) if config.hypervisor else NO_STATE
    return _state(config, None if host.key == NO_STATE.key else host)


def _state(settings: KernelSettings, host: State | None) -> State:
    found = reconcile(settings)
    entries = dict(sorted(found.vulnerabilities.items(), key=lambda item: flaw_order(item[0])))
    details = dict(_details(settings, found))
    label = squeeze(settings.label or "") or None
    mitigation_key = _digest({name: entry.identity for name, entry in entries.items()})
    identities = {name: fact.identity for name, fact in details.items() if fact.identity}
    if "smt" not in found.features:
        identities.setdefault("smt", NOT_REPORTED)
    key = _digest([mitigation_key, identities, host and host.key])
    running = list(_running(found, details))
    reported = bool(entries or found.settings or (host and host.reported))
    return State(
        key=_digest([key, label]),
        key_without_label=key,
        mitigation_key=mitigation_key,
        label=label,
        kernel=kernel_name(settings.kernel or ""),
        microcode=details["microcode"].value if "microcode" in details else None,
        smt=found.features.get("smt"),
        pcid=found.features.get("pcid"),
        reported=reported,
        vulnerabilities=entries,
        facts=_facts(entries, found, details, host),
        active=frozenset(running) | (host.active if host else frozenset()),
        rank=(int(not reported), *_protection(found, running, host)),
        warnings=(*found.warnings, *(_of_host(w) for w in (host.warnings if host else ()))),
        details=details,
        assumed=frozenset(found.assumed),
        implied=implied_by(found),
        switched=any(map(is_switch, found.requests)),
        hypervisor=host,
        is_smt_stated=any(request.name == "smt" for request in found.requests),
        cmdline=settings.cmdline,
    )


def _digest(value: object) -> str:
    text = normalize("NFC", json.dumps(value, sort_keys=True, ensure_ascii=False))
    return hashlib.sha256(text.encode()).hexdigest()


def _of_host(warning: Notice) -> Notice:
    return Notice(code=warning.code, message=f"On the hypervisor, {warning.message}")


def _details(settings: KernelSettings, found: Findings) -> Iterator[tuple[str, Fact]]:
    if kernel := kernel_name(settings.kernel or ""):
        yield "kernel", Fact("kernel", "kernel", kernel, kernel)
    if microcode := microcode_name(settings.microcode or ""):
        yield "microcode", Fact("microcode", "microcode", microcode, microcode)
    for name, is_on in sorted(found.features.items(), reverse=True):
        yield name, Fact(name, name.upper(), ON if is_on else OFF, None if is_on else OFF)
    if found.threads:
        yield "smt", Fact("smt", "SMT", str(found.threads), str(found.threads))
    for name, value in read_process(settings.process).items():
        identity = None if is_implied(name, value, found.vulnerabilities) else f"={value}"
        yield f"process.{name}", Fact("process", TITLES.get(name, name), value, identity)
    for name, value in sorted(found.settings.items()):
        yield _setting(name, value, found)
    for name, value in sorted(found.overruled.items()):
        yield f"overruled.{name}", Fact("flag", f"overruled {name}", value, f"={value}")


def _setting(name: str, value: str, found: Findings) -> tuple[str, Fact]:
    is_mitigation = name == BLANKET or target_of(name) in FLAWS
    is_reserved = (
        name in ("kernel", "microcode", "smt", "pcid", "label")
        or name in found.vulnerabilities
        or name.startswith(("process.", "overruled.", "hypervisor.", "flags."))
    )
    kind = "mitigation" if is_mitigation else "flag"
    fact = Fact(kind, _SETTING_TITLES.get(name, name), value, f"={flag_value(value)}")
    return f"flags.{name}" if is_reserved else name, fact


def _facts(
    entries: Mapping[str, Vulnerability],
    found: Findings,
    details: Mapping[str, Fact],
    host: State | None,
) -> dict[str, str]:
    facts = {name: fact.value for name, fact in details.items()}
    for name, entry in entries.items():
        if name not in found.assumed:
            # In one wording, so that a table of configurations marks only true differences.
            parts = (f"{part} {value}".strip() for part, value in entry.parts.items())
            # A kernel can lack a mitigation that it is asked for, or the microcode that it needs.
            is_only_asked = entry.status == MITIGATED and entry.origin in (FLAGS, CMDLINE)
            verdict = "asked for" if is_only_asked else entry.status
            status = ": ".join(filter(None, (verdict, entry.mechanism)))
            facts[name] = "; ".join([status, *parts])
    if host:
        named = {"label": host.label, **host.facts} if host.label else host.facts
        facts |= {f"hypervisor.{name}": value for name, value in named.items()}
    return facts


def _running(found: Findings, details: Mapping[str, Fact]) -> Iterator[str]:
    """The short name of each mechanism that is on, once for each vulnerability that it serves."""
    for entry in found.vulnerabilities.values():
        yield from entry.active
        yield from (part_title(p) for p, value in entry.parts.items() if is_active(p, value))
    for fact in details.values():
        is_set = fact.kind == "mitigation" and fact.value not in (OFF, AUTO)
        if is_set or (fact.kind == "process" and fact.identity and is_protected(fact.value)):
            yield fact.title


def _protection(found: Findings, running: list[str], host: State | None) -> tuple[int, ...]:
    """How well protected it is, as a key for sorting: by open flaws, mechanisms and strictness."""
    entries = found.vulnerabilities.values()
    vulnerable = sum(entry.status == VULNERABLE for entry in entries)
    mechanisms = len(running)
    # SMT off counts as one more than all that it makes needless: STIBP, and any mechanism that it
    # replaces.
    if found.features.get("smt") is False:
        mechanisms += 2 + sum(entry.mechanism == "SMT disabled" for entry in entries)
    if found.settings.get(BLANKET) == AUTO:
        mechanisms += 1
    modes = [value for entry in entries for value in entry.parts.values()]
    strictness = sum(mode in ("always-on", "forced", "cache flushes") for mode in modes)
    strictness -= sum(entry.gap for entry in entries if entry.gap <= Gap.OPT_IN)
    # Of two configurations that differ in a flag of the user's own, the baseline has it off.
    flags = [flag_value(value) for value in found.settings.values()]
    own = (-vulnerable, mechanisms, strictness, flags.count(ON) - flags.count(OFF))
    return tuple(map(sum, zip(own, host.rank[1:], strict=True))) if host else own


NO_STATE = _state(KernelSettings(), None)

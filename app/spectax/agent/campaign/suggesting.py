"""A plan for this host: as it is, everything off, and each active mitigation off alone."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spectax.agent.campaign.cmdline import name_of
from spectax.agent.campaign.plan import BootTable
from spectax.model.bundle import Config
from spectax.model.flaws import FLAWS, flaw, parts_of
from spectax.model.state import State, state_of
from spectax.model.state.parts import is_active
from spectax.model.state.requests import BLANKET, FIRST_WITH_VECTORS, OFF, flaws_switched_by
from spectax.model.state.versions import is_at_least

_SAME_MECHANISM = {"safe RET": "return thunk"}
"""Safe RET is a return thunk, and stays in place when Retbleed's is switched off."""

_VECTORS = {
    "trusted users": "no_user_kernel,no_user_user",
    "trusted guests": "no_guest_host,no_guest_guest",
    "trusted sibling threads": "no_cross_thread",
}


class Suggestion(NamedTuple):
    boot: BootTable
    about: str
    """What it is for, as a sentence."""


def suggest_boots(usual: Config, words: Sequence[str], architecture: str) -> list[Suggestion]:
    """The boots for a host whose kernel gave this report, and has these parameters."""
    state = state_of(usual)
    stock = Suggestion(BootTable(label="stock"), "The host as it is.")
    switches = [word for word in words if flaws_switched_by(word) or name_of(word) == BLANKET]
    asked = state_of(Config(kernel=usual.kernel, cmdline=usual.cmdline))
    if asked.facts.get(BLANKET) == OFF:
        on = BootTable(label="on", remove=switches)
        about = "The kernel's defaults. Suggest again in such a boot, to see each mitigation alone."
        return [stock, Suggestion(on, about)]
    off = BootTable(label="off", add=["mitigations=off"], remove=switches)
    found = [stock, Suggestion(off, "Every mitigation off.")]
    known = {name: record.off_parameters.get(architecture, "") for name, record in FLAWS.items()}
    own = {name: word for name, word in known.items() if word and name_of(word) != BLANKET}
    found += _each_alone(state, words, own)
    if architecture == "x86_64" and is_at_least(usual.kernel, FIRST_WITH_VECTORS):
        found += _attack_vectors(words)
    return found


def _each_alone(state: State, words: Sequence[str], known: dict[str, str]) -> Iterator[Suggestion]:
    for group in _groups(state, known):
        names = " + ".join(flaw(name).short for name in group)
        boot = BootTable(
            label=f"{names} off",
            add=[known[name] for name in group],
            remove=[word for word in words if flaws_switched_by(word) & set(group)],
        )
        running = dict.fromkeys(each for name in group for each in _running(state, name))
        about = f"Without {' and '.join(running)}."
        if len(group) > 1:
            about += " These share a mechanism, so that one switch alone would leave it running."
        yield Suggestion(boot, about)
    parts = state.vulnerability("spectre_v2").parts
    active = {part for part, value in parts.items() if is_active(part, value)}
    switchable = [part for part in parts_of("spectre_v2") if part.off and part.name in active]
    for switch in dict.fromkeys(part.off for part in switchable):
        names = " + ".join(part.name for part in switchable if part.off == switch)
        remove = [word for word in words if name_of(word) == name_of(switch)]
        boot = BootTable(label=f"{names} off", add=[switch], remove=remove)
        yield Suggestion(boot, f"Without the {names} part of Spectre v2's mitigation.")


def _running(state: State, name: str) -> list[str]:
    """The mechanisms that a flaw's mitigation runs, and that therefore may cost time."""
    entry = state.vulnerability(name)
    if name == "l1tf" and "VMX" in entry.parts and is_active("VMX", entry.parts["VMX"]):
        return ["the L1D flush on entering a guest"]
    return list(entry.active)


def _groups(state: State, known: dict[str, str]) -> list[list[str]]:
    """The flaws whose mitigations run, with those that share a mechanism in one group."""
    mechanisms = {
        name: {_SAME_MECHANISM.get(each, each) for each in _running(state, name)}
        for name in state.vulnerabilities
        if name in known and _running(state, name)
    }
    order = list(mechanisms)
    groups: list[list[str]] = []
    for name in order:
        sharing = [g for g in groups if any(mechanisms[name] & mechanisms[other] for other in g)]
        merged = sorted([name, *(other for group in sharing for other in group)], key=order.index)
        groups = [*(group for group in groups if group not in sharing), merged]
    return sorted(groups, key=lambda group: order.index(group[0]))


def _attack_vectors(words: Sequence[str]) -> Iterator[Suggestion]:
    present = [word for word in words if name_of(word) == BLANKET]
    base = present[-1] if present else "mitigations=auto"
    for label, vectors in _VECTORS.items():
        if vectors not in base:
            boot = BootTable(label=label, add=[f"{base},{vectors}"], remove=present)
            about = f"Attack-vector controls: without what a host with only {label} does not need."
            yield Suggestion(boot, about)

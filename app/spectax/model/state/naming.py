"""Names for a machine's configurations, from what sets each apart."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from spectax.model.state.canonical import NO_STATE, State
from spectax.model.state.catalog import flaw
from spectax.model.state.differences import (
    MAX_PHRASES,
    changes,
    entry_phrase,
    fact_phrase,
    joined_by_plus,
)
from spectax.model.state.parts import part_title
from spectax.model.state.reconciling import BLANKET
from spectax.model.state.requests import flag_name
from spectax.model.state.stock import stock_among_variants
from spectax.model.state.wording import NOT_AFFECTED, UNREPORTED

_HOST = "hypervisor."


def names(states: Sequence[State]) -> list[str]:
    """A distinct name for each. A label stands as it is, unless several share it."""
    found = _told_apart(states, stock=set())
    if any(not state.label for state in states) and (stock := stock_among_variants(states)):
        # The variants keep the names that set them apart from the stock kernel.
        for i, name in enumerate(_told_apart(states, stock)):
            if states[i].key in stock:
                found[i] = name
    return _numbered(found)


def _told_apart(states: Sequence[State], stock: Collection[str]) -> list[str]:
    brief = _contrast(states, brief=True, stock=stock) if any(not s.label for s in states) else []
    found = [s.label or brief[i] or _summary(s) for i, s in enumerate(states)]
    for is_brief in (True, False):
        for group in _namesakes(found):
            apart = _contrast([states[i] for i in group], brief=is_brief)
            if len(set(apart)) > 1:
                for i, words in zip(group, apart, strict=True):
                    if words and words != found[i]:
                        found[i] += f" ({words})"
    return found


def _namesakes(found: list[str]) -> list[list[int]]:
    groups = defaultdict(list)
    for i, name in enumerate(found):
        groups[name].append(i)
    return [group for group in groups.values() if len(group) > 1]


def _numbered(found: list[str]) -> list[str]:
    taken = set(found)
    counts: Counter[str] = Counter()
    for group in _namesakes(found):
        name = found[group[0]]
        for i in group[1:]:
            while found[i] in taken:
                counts[name] += 1
                found[i] = f"{name} #{counts[name] + 1}"
            taken.add(found[i])
    return found


def _summary(state: State) -> str:
    """A name for a configuration that has no sibling, or only lacks what its siblings have."""
    told = [entry for name, entry in state.vulnerabilities.items() if name not in state.assumed]
    if len(told) > MAX_PHRASES and any(entry.active or entry.is_off for entry in told):
        return _in_sum(state, [state])
    phrases = _phrases(state, [*state.vulnerabilities, BLANKET], [state], brief=True)
    return ", ".join(phrases) or f"kernel {state.kernel}"


def _contrast(states: Sequence[State], brief: bool, stock: Collection[str] = ()) -> list[str]:
    """For each state, its side of whatever varies among them. `stock` holds states' keys."""
    # With the least mitigated as the only reference, parts that came on with it would be missed.
    ordered = sorted(states, key=lambda state: state.rank)
    references = (ordered[0], ordered[-1], ordered[len(ordered) // 2]) if states else ()
    varying = dict.fromkeys(
        change.name for one in references for state in states for change in changes(one, state)
    )
    return [
        ", ".join(_phrases(state, list(varying), references, brief, is_stock=state.key in stock))
        for state in states
    ]


def _phrases(
    state: State, varying: list[str], others: Sequence[State], brief: bool, is_stock: bool = False
) -> list[str]:
    entries = [n for n in varying if n in state.vulnerabilities and n not in state.assumed]
    entries = [name for name in entries if state.vulnerability(name).status != NOT_AFFECTED]
    if brief and len(entries) > MAX_PHRASES:
        phrases = ["default mitigations" if is_stock else _in_sum(state, others)]
    else:
        phrases = [
            _entry_phrase(state, name, others) if brief else f"{name} {state.facts[name]}"
            for name in entries
        ]
        phrases += _part_phrases(state, varying)[: MAX_PHRASES if brief else None]
    facts = {name: fact for name, fact in state.details.items() if name in varying}
    # SMT is usually on, so a brief name says so only if it has nothing else to say.
    is_usual = state.smt and not state.details["smt"].identity
    if brief and is_usual and len(phrases) + len(facts) > 1:
        facts.pop("smt", None)
    phrases += [fact_phrase(fact) for fact in facts.values()]
    if state.hypervisor:
        of_host = [name.removeprefix(_HOST) for name in varying if name.startswith(_HOST)]
        hosts = [other.hypervisor or NO_STATE for other in others]
        said = _phrases(state.hypervisor, of_host, hosts, brief)
        if "label" in of_host and state.hypervisor.label:
            said.append(state.hypervisor.label)
        phrases += [f"host {phrase}" for phrase in said]
    return list(dict.fromkeys(phrases))


def _entry_phrase(state: State, name: str, others: Sequence[State]) -> str:
    entry = state.vulnerability(name)
    rivals = (other.vulnerability(name) for other in others)
    unlike = (rival for rival in rivals if rival.active and rival.mechanism != entry.mechanism)
    return entry_phrase(name, entry, next(unlike, UNREPORTED))


def _in_sum(state: State, others: Sequence[State]) -> str:
    """Many vulnerabilities in a few words: the rule, and the exceptions to it."""
    off = [name for name, entry in state.vulnerabilities.items() if entry.is_off]
    on = [name for name, entry in state.vulnerabilities.items() if entry.active]
    if not (on and off):
        return "mitigations off" if off else "mitigations on"
    if len(off) <= len(on):
        return f"mitigations on except {joined_by_plus([flaw(name).short for name in off])}"
    return f"only {joined_by_plus([_entry_phrase(state, name, others) for name in on])}"


def _part_phrases(state: State, varying: list[str]) -> list[str]:
    # Scripts name a configuration by its label, so this keeps the kernel's own words.
    return [
        f"{part_title(part)} {value}".strip()
        for name, entry in state.vulnerabilities.items()
        for part, value in entry.parts.items()
        if f"{name}.{flag_name(part)}" in varying
    ]

"""Names for a machine's configurations, from what sets each apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from spectax.model.state.canonical import NO_STATE, State
from spectax.model.state.differences import MAX_PHRASES, changes, entry_phrase, fact_phrase
from spectax.model.state.parts import part_title
from spectax.model.state.reconciling import BLANKET
from spectax.model.state.requests import flag_name
from spectax.model.state.wording import NOT_AFFECTED, UNREPORTED

_HOST = "hypervisor."


def names(states: Sequence[State]) -> list[str]:
    """A distinct name for each. A label stands as it is, unless several share it."""
    brief = _contrast(states, brief=True) if any(not s.label for s in states) else []
    found = [s.label or brief[i] or _summary(s) for i, s in enumerate(states)]
    for is_brief in (True, False):
        for group in _namesakes(found):
            apart = _contrast([states[i] for i in group], brief=is_brief)
            if len(set(apart)) > 1:
                for i, words in zip(group, apart, strict=True):
                    if words and words != found[i]:
                        found[i] += f" ({words})"
    return _numbered(found)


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
    """For a configuration that has no sibling, or only lacks what its siblings have."""
    own = [name for name in state.vulnerabilities if name not in state.assumed]
    telling = [name for name in own if _is_switchable(state, name)]
    varying = [*telling, *([BLANKET] if BLANKET in state.details else [])]
    return ", ".join(_phrases(state, varying, [state], brief=True)) or f"kernel {state.kernel}"


def _is_switchable(state: State, name: str) -> bool:
    entry = state.vulnerability(name)
    return bool(entry.active) or entry.is_off


def _contrast(states: Sequence[State], brief: bool) -> list[str]:
    """For each state, its side of whatever varies among them."""
    # With the least mitigated as the only reference, parts that came on with it would be missed.
    ordered = sorted(states, key=lambda state: state.rank)
    references = (ordered[0], ordered[-1], ordered[len(ordered) // 2]) if states else ()
    varying = dict.fromkeys(
        change.name for one in references for state in states for change in changes(one, state)
    )
    return [", ".join(_phrases(state, list(varying), references, brief)) for state in states]


def _phrases(state: State, varying: list[str], others: Sequence[State], brief: bool) -> list[str]:
    entries = [n for n in varying if n in state.vulnerabilities and n not in state.assumed]
    entries = [name for name in entries if state.vulnerability(name).status != NOT_AFFECTED]
    phrases = _entry_phrases(state, entries, others, brief)
    if phrases != ["mitigations off"]:
        phrases += _part_phrases(state, varying)[: MAX_PHRASES if brief else None]
    phrases += [fact_phrase(fact) for name, fact in state.details.items() if name in varying]
    if state.hypervisor:
        of_host = [name.removeprefix(_HOST) for name in varying if name.startswith(_HOST)]
        hosts = [other.hypervisor or NO_STATE for other in others]
        said = _phrases(state.hypervisor, of_host, hosts, brief)
        said += [state.hypervisor.label] if "label" in of_host and state.hypervisor.label else []
        phrases += [f"host {phrase}" for phrase in said]
    return list(dict.fromkeys(phrases))


def _entry_phrases(
    state: State, entries: list[str], others: Sequence[State], brief: bool
) -> list[str]:
    def phrase(name: str) -> str:
        entry = state.vulnerability(name)
        rivals = (other.vulnerability(name) for other in others)
        unlike = (r for r in rivals if r.active and r.mechanism != entry.mechanism)
        return entry_phrase(name, entry, next(unlike, UNREPORTED))

    if not brief or len(entries) <= MAX_PHRASES:
        return [phrase(name) for name in entries]
    off = [name for name in entries if state.vulnerability(name).is_off]
    on = [name for name in entries if state.vulnerability(name).active]
    if not off:
        return ["mitigations on"]
    if not on:
        return ["mitigations off"]
    fewer = off if len(off) <= len(on) else on
    listed = [phrase(name) for name in fewer[:MAX_PHRASES]]
    if len(fewer) > MAX_PHRASES:
        return [*listed, f"{len(fewer) - MAX_PHRASES} more"]
    return listed if fewer is off else [f"only {' + '.join(listed)}"]


def _part_phrases(state: State, varying: list[str]) -> list[str]:
    return [
        f"{part_title(part)} {value}".strip()
        for name, entry in state.vulnerabilities.items()
        for part, value in entry.parts.items()
        if f"{name}.{flag_name(part)}" in varying
    ]

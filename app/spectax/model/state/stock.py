"""Which configurations are the kernel as it comes."""

from collections.abc import Sequence

from spectax.model.state.canonical import State
from spectax.model.state.differences import changes
from spectax.model.state.parts import SMT
from spectax.model.state.wording import KERNEL, VULNERABLE, Vulnerability


def stock_among_variants(states: Sequence[State]) -> set[str]:
    """The keys of the states with the kernel's default mitigations, where others vary them.

    Beside such variants, "mitigations on" would not say which is meant.
    """
    mostly_on = [state for state in states if _is_mostly_on(state)]
    stock = [state for state in mostly_on if _is_stock(state, mostly_on)]
    if not stock or not any(_switches(stock[0], state) for state in mostly_on):
        return set()
    return {state.key for state in stock}


def _is_mostly_on(state: State) -> bool:
    reported = [entry for entry in state.vulnerabilities.values() if entry.origin == KERNEL]
    on = sum(bool(entry.active) for entry in reported)
    return on > 0 and on >= sum(entry.is_off for entry in reported)


def _switches(one: State, other: State) -> bool:
    return any(change.kind == "mitigation" for change in changes(one, other))


def _is_stock(state: State, siblings: Sequence[State]) -> bool:
    if state.switched:
        return False
    peers = [sibling for sibling in siblings if sibling.kernel == state.kernel]
    return not any(
        entry.is_chosen or any(_is_weaker(entry, p.vulnerability(name)) for p in peers)
        for name, entry in state.vulnerabilities.items()
    )


def _is_weaker(entry: Vulnerability, rival: Vulnerability) -> bool:
    if not rival.active or rival.is_chosen:
        return False
    if entry.status == VULNERABLE:
        return entry.is_off or rival.status != VULNERABLE
    # These two follow SMT, which is no mitigation switch.
    closed = set(rival.parts) - set(rival.open_parts) - {SMT, "STIBP"}
    return bool(closed.intersection(entry.open_parts))

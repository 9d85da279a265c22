"""What each switch should make the kernel report."""

from collections.abc import Mapping

from spectax.model.flaws import FLAWS
from spectax.model.flaws.record import ON_OR_OFF, Effect, Switch
from spectax.model.state.mechanisms import fold
from spectax.model.state.wording import (
    KERNEL,
    NOT_AFFECTED,
    UNKNOWN,
    VULNERABLE,
    Vulnerability,
    read_wording,
)

SWITCHES = dict.fromkeys(FLAWS, Switch()) | {
    name: switch for record in FLAWS.values() for name, switch in record.switches.items()
}
_TARGETS = {name: record.name for record in FLAWS.values() for name in record.switches}


def effect_of(name: str, value: str, known: Mapping[str, Vulnerability]) -> Effect | None:
    """What a switch should make the kernel report; None if no report shows its effect."""
    if name in SWITCHES:
        return SWITCHES[name].effects.get(value)
    return ON_OR_OFF.get(value) if name in known else None


def target_of(name: str) -> str:
    """The vulnerability that a switch is for."""
    return _TARGETS.get(name, name)


def agrees(name: str, effect: Effect, found: Vulnerability) -> bool | None:
    """Whether the flaw `name` is as the switch asks for; None if it does not tell."""
    if found.status == NOT_AFFECTED:
        # The kernel obeys pti=on on any CPU, and still calls it not affected.
        return None if effect.is_on and name == "meltdown" else True
    if found.mechanism in effect.substitutes:
        return True
    if effect.part:
        return _part_agrees(effect, found)
    if found.status == UNKNOWN:
        return None
    if not found.recognised:
        is_plain = not (effect.technique or effect.is_exact)
        return True if is_plain and effect.is_on != (found.status == VULNERABLE) else None
    if effect.technique:
        if not found.mechanism and found.active:
            return None
        return any(effect.technique in running for running in found.active) == effect.is_on
    if effect.is_exact:
        asked = read_wording(name, effect.wording)
        return bool(asked.active) and set(asked.active) == set(found.active)
    if effect.is_on:
        return not found.is_off
    # Some mitigations, such as PTE inversion or disabled TSX, have no switch and stay.
    return not found.active


def _part_agrees(effect: Effect, found: Vulnerability) -> bool | None:
    value = found.parts.get(effect.part, "")
    if value in effect.values or fold(value) == fold("Not affected"):
        return True if value or found.origin == KERNEL else None
    return False if value else None

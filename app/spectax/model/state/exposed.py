"""What a configuration leaves open."""

from collections.abc import Iterator

from pydantic import BaseModel

from spectax.model.state.canonical import State
from spectax.model.state.catalog import PART_FLAWS, flaw
from spectax.model.state.parts import is_open
from spectax.model.state.wording import PARTLY, UNKNOWN, VULNERABLE, Vulnerability

_WORST_FIRST = (VULNERABLE, PARTLY, UNKNOWN)


class Exposure(BaseModel):
    name: str
    title: str
    status: str
    text: str
    cves: list[str]


def exposure(state: State) -> list[Exposure]:
    """Worst first. An empty list means safe only where `state.vulnerabilities` is complete."""
    found = list(_exposed(state, "", ""))
    if state.hypervisor:
        found += _exposed(state.hypervisor, "hypervisor.", " on the host")
    return sorted(found, key=lambda exposed: _WORST_FIRST.index(exposed.status))


def _exposed(state: State, prefix: str, where: str) -> Iterator[Exposure]:
    for name, entry in state.vulnerabilities.items():
        if entry.status in _WORST_FIRST:
            yield Exposure(
                name=prefix + name,
                title=flaw(name).title + where,
                status=entry.status,
                text=entry.text,
                cves=_cves(name, entry),
            )


def _cves(name: str, entry: Vulnerability) -> list[str]:
    """Where only BHI is open, Spectre v2 as first published is not."""
    opened = [part for part, value in entry.parts.items() if is_open(part, value)]
    own = [cve for part in opened if part in PART_FLAWS for cve in PART_FLAWS[part].cves]
    if entry.status == PARTLY and opened and all(part in PART_FLAWS for part in opened):
        return own
    return [*flaw(name).cves, *own]

"""What a user says runs on their hosts, and which open flaws matter there."""

from collections.abc import Collection
from typing import Literal, get_args

from spectax.model.flaws.record import VECTORS, Vector
from spectax.model.state.exposed import HOST, Exposure
from spectax.model.state.wording import UNKNOWN

Threat = Literal["programs", "guests", "shared_cores", "none"]
THREATS: tuple[Threat, ...] = get_args(Threat)

_VECTORS: dict[Threat, set[Vector]] = {
    "programs": {"user_kernel", "user_user"},
    "guests": {"guest_host", "guest_guest"},
    "shared_cores": {"cross_thread"},
    "none": set(),
}


def answer_of(given: Collection[str]) -> list[Threat]:
    """Each threat once and in order. `none` counts only where it stands alone."""
    named = [threat for threat in THREATS if threat in given]
    return [threat for threat in named if threat != "none"] or named


def vectors_for(threats: Collection[Threat]) -> list[Vector]:
    """The vectors that these threats could use. With no answer, that is all of them."""
    if not threats:
        return list(VECTORS)
    return [vector for vector in VECTORS if any(vector in _VECTORS[one] for one in threats)]


def matters(entry: Exposure, vectors: Collection[Vector]) -> bool:
    """False only for a flaw that is known to lie on other vectors alone.

    What runs on these hosts tells nothing of what else runs on their hypervisor.
    """
    if not entry.vectors or entry.status == UNKNOWN or entry.name.startswith(HOST):
        return True
    return any(vector in vectors for vector in entry.vectors)

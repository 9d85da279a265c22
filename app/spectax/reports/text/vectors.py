"""What an open flaw means: who could read what, and where to read more."""

from collections.abc import Iterable, Sequence

from spectax.model.flaws import flaw
from spectax.model.phrases import joined
from spectax.model.state import Exposure
from spectax.model.state.exposed import HOST, PROCESS_FLAWS
from spectax.model.state.threats import Threat, answer_of
from spectax.model.state.wording import PARTLY

QUESTION = "What runs on these hosts?"
CHOICES: dict[Threat, str] = {
    "programs": "Untrusted programs or containers",
    "guests": "Untrusted guests (virtual machines)",
    "shared_cores": "Untrusted code that shares cores with other work (SMT)",
    "none": "None of these",
}
NO_VECTORS = "Who could attack whom through it is not known here, so it counts as mattering."

_PAGES = "https://docs.kernel.org/admin-guide/hw-vuln/"
VECTORS_PAGE = f"{_PAGES}attack_vector_controls.html"
_RUNNING: dict[Threat, str] = {
    "programs": "untrusted programs or containers",
    "guests": "untrusted guests",
    "shared_cores": "untrusted code on shared cores",
    "none": "no untrusted code",
}
_VICTIMS = {
    "a program": {"user_kernel": "the kernel", "user_user": "other programs"},
    "a guest": {"guest_host": "its host", "guest_guest": "other guests"},
}


def answer_text(given: Sequence[str]) -> str:
    running = joined([_RUNNING[threat] for threat in answer_of(given)])
    return f"These hosts are said to run {running}, which decides the flaws that matter."


def meaning(entry: Exposure) -> str:
    """A sentence on who could read what through the flaw."""
    if not entry.vectors:
        return NO_VECTORS
    clauses = []
    for attacker, victims in _VICTIMS.items():
        if reached := [victim for vector, victim in victims.items() if vector in entry.vectors]:
            clauses.append(f"{attacker} could read data of {' and of '.join(reached)}")
    if "cross_thread" in entry.vectors:
        clauses.append("code on one thread of a core could read data of the core's other threads")
    text = "; ".join(clauses)
    if not entry.is_certain:
        return f"If it is open, {text}."
    if entry.status == PARTLY:
        return f"As far as its mitigation falls short, {text}."
    return f"{text.capitalize()}."


def explained(entries: Iterable[Exposure]) -> list[Exposure]:
    """One entry for each thing that there is to explain, with those of one flaw together."""
    distinct = {anchor(entry): entry for entry in entries}
    return sorted(distinct.values(), key=lambda entry: entry.title.casefold())


def anchor(entry: Exposure) -> str:
    """The same for entries that have one explanation."""
    state = "assumed" if entry.assumed else entry.status
    return "-".join(["flaw", entry.name, state, *entry.vectors, *entry.cves]).replace(" ", "_")


def kernel_page(entry: Exposure) -> str:
    """The flaw's own page in the kernel's guide or, if it has none, that of the vectors."""
    name = entry.name.removeprefix(HOST)
    own = flaw(PROCESS_FLAWS.get(name, name)).page
    return f"{_PAGES}{own}.html" if own else VECTORS_PAGE


def cve_page(cve: str) -> str:
    return f"https://www.cve.org/CVERecord?id={cve}"

"""The host descriptions of one request, taken together."""

from collections.abc import Sequence

from spectax.formats.assembly import disagreement, filled
from spectax.formats.reading import Reading
from spectax.model.bundle import Config
from spectax.model.errors import InputError
from spectax.model.state import state_of


def one_host(descriptions: Sequence[tuple[str, Reading]]) -> Reading:
    """Descriptions may complete each other, as `lscpu` and `uname -a` do, but not contradict."""
    host = Reading()
    for name, description in descriptions:
        if why := disagreement(description, host) or _other_boot(description, host):
            raise InputError(
                name,
                f"describes another system than the host description before it ({why}); "
                "upload each configuration's files with its own description",
            )
        reported = {**_vulnerabilities(description), **_vulnerabilities(host)}
        host = filled(host, description)
        if reported:
            host.config["vulnerabilities"] = reported
    return host


def _vulnerabilities(reading: Reading) -> dict[str, str]:
    return dict(reading.config.get("vulnerabilities", {}))


def _other_boot(one: Reading, other: Reading) -> str | None:
    if one.boot_id and other.boot_id and one.boot_id != other.boot_id:
        return "another boot"
    for fact in ("cmdline", "knobs", "smt"):
        if one.config.get(fact, other.config.get(fact)) != other.config.get(
            fact, one.config.get(fact)
        ):
            return f"`{fact}` differs"
    ours, theirs = _vulnerabilities(one), _vulnerabilities(other)
    shared = ours.keys() & theirs.keys()
    keys = {
        state_of(
            Config.model_construct(kernel="", vulnerabilities={n: texts[n] for n in shared})
        ).key
        for texts in (ours, theirs)
    }
    return "its mitigations differ" if len(keys) > 1 else None

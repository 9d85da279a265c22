"""What a configuration leaves open, in words that go beside its savings."""

from collections.abc import Iterable, Sequence

from spectax.analysis.comparison import ConfigRef
from spectax.model.state import Exposure
from spectax.reports.words import joined, quoted

NOTHING = "leaves open none of the vulnerabilities that it reports"
UNKNOWN = "did not report its mitigation state, so what it leaves open is unknown"


def vulnerability_text(entry: Exposure) -> str:
    """`Meltdown (CVE-2017-5754)`, with its status unless that is plainly vulnerable."""
    status = "" if entry.status == "vulnerable" else entry.status
    details = "; ".join(filter(None, [status, ", ".join(entry.cves)]))
    return f"{entry.title} ({details})" if details else entry.title


def vulnerabilities_text(entries: Iterable[Exposure]) -> str:
    return joined([vulnerability_text(entry) for entry in entries])


def leaves_open(config: ConfigRef) -> str:
    """A sentence about a configuration, without its subject."""
    if config.exposure:
        return f"leaves open {vulnerabilities_text(config.exposure)}"
    return NOTHING if config.reported else UNKNOWN


def exposure_lines(configs: Sequence[ConfigRef]) -> list[str]:
    """A line for each configuration. What all leave open is said once, first."""
    shared = [e for e in configs[0].exposure if all(_holds(c, e) for c in configs)]
    if len(configs) < 2 or not shared:
        return [f"{quoted(config.label)} {leaves_open(config)}." for config in configs]
    lines = [f"Every configuration here leaves open {vulnerabilities_text(shared)}."]
    names = {entry.name for entry in shared}
    for config in configs:
        if own := [entry for entry in config.exposure if entry.name not in names]:
            lines.append(f"{quoted(config.label)} also leaves open {vulnerabilities_text(own)}.")
    return lines


def _holds(config: ConfigRef, entry: Exposure) -> bool:
    return any((e.name, e.status) == (entry.name, entry.status) for e in config.exposure)

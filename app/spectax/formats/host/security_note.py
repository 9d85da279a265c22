"""The Phoronix Test Suite's "Security" note."""

import re

from spectax.model.flaws import FLAWS
from spectax.model.state.mechanisms import fold, mechanisms_of
from spectax.model.values import squeeze

MAX_ENTRIES = 200
_SEPARATOR = re.compile(r"(?:^| )\+ ")
_NAMED = re.compile(r"([a-z][a-z0-9_]*): ?(.+)")
_MODULES = ("SELinux", "AppArmor")
# Until 2019 the entries had no names, and came in this order.
_UNNAMED = {
    "meltdown": "kpti",
    "spectre_v1": "userpointer|usercopy|loadfences|osb|lfence",
    "spectre_v2": "disabled|.*(retpoline|ibrs|ibpb|branch|countcache|csv2)",
    "spec_store_bypass": "ssb|speculative|kernelentry",
    "l1tf": "pteinversion|rfiflush|l1dprivate",
}


def read_security_note(note: str) -> dict[str, str]:
    """Each vulnerability's text, in Phoronix's words, which the state understands as they are."""
    entries = [entry.strip() for entry in _SEPARATOR.split(squeeze(note), MAX_ENTRIES)]
    entries = [entry for entry in entries if entry and entry not in _MODULES]
    is_named = any((match := _NAMED.fullmatch(e)) and match[1] in FLAWS for e in entries)
    found: dict[str, str] = {}
    name = ""
    for entry in entries:
        if named := _NAMED.fullmatch(entry):
            name, found[named[1]] = named[1], named[2]
        elif name and (is_named or fold(f"{found[name]}{entry}") in mechanisms_of(name)):
            # Until 2022 the plus of "Enhanced IBRS + Retpolines" looked like a separator.
            found[name] += f" + {entry}"
        else:
            name, text = _unnamed(entry, found)
            found[name] = text
    return found


def _unnamed(entry: str, found: dict[str, str]) -> tuple[str, str]:
    for name, first_words in _UNNAMED.items():
        if name not in found and re.match(first_words, fold(entry)):
            # All up to the first colon was cut, from "Vulnerable, IBPB: disabled, …" too.
            return name, f"Vulnerable, IBPB: {entry}" if entry.startswith("disabled") else entry
    # BSD and Windows have their own words, which are kept so that they still tell states apart.
    label, _, text = entry.partition(": ")
    return label[:100], text or entry

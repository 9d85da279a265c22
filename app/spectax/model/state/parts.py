"""The parts of a compound status, which differ one by one."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from spectax.model.state.mechanisms import fold

SMT = "SMT"
_SMT_VALUES = "vulnerable|disabled|mitigated|Host state unknown|enabled with STIBP protection"


class StatusPart(NamedTuple):
    name: str
    keyword: str
    """The pattern that starts the part in folded text, as Phoronix drops the commas between."""
    values: dict[str, str]
    """The part's known values, by their folded spellings."""
    absent: str = "not reported"


def _part(name: str, keyword: str, values: str = "", absent: str = "not reported") -> StatusPart:
    """Build a part. `values` reads "a|b=older spelling of b"; the bare keyword means "on"."""
    rows = [row.split("=") for row in values.split("|") if row]
    spellings = {fold(spelling): row[0] for row in rows for spelling in row}
    return StatusPart(name, keyword, {"": "on", **spellings}, absent)


_SMT = _part(SMT, f"smt(?={fold(_SMT_VALUES)})", _SMT_VALUES)
_VMX_VALUES = ("vulnerable", "conditional cache flushes", "cache flushes", "flush not necessary")
_PARTS = {
    "spectre_v2": [
        _part("IBPB", "ibpb", "conditional|always-on|disabled"),
        _part("IBRS_FW", "ibrsfw", absent="off"),
        _part("STIBP", "stibp", "conditional|forced|always-on|disabled"),
        _part("RSB filling", "rsbfilling", absent="off"),
        _part("PBRSB", "pbrsbeibrs", "Not affected|SW sequence|Vulnerable"),
        _part(
            "BHI",
            "bhi(?!diss)",
            "Not affected|BHI_DIS_S|Retpoline|SW loop, KVM: SW loop"
            "|Vulnerable=Vulnerable (Syscall hardening enabled)"
            "|Vulnerable, KVM: SW loop=Syscall hardening, KVM: SW loop",
        ),
        _part("vulnerable module", "vulnerablemodule", "loaded", absent="none"),
        _part("BHB", "bhb"),
        StatusPart("BHB", "butnotbhb", {"": "Vulnerable"}),
        _part("link stack flush", "softwarelinkstackflush", "hardware accelerated", absent="off"),
    ],
    "l1tf": [_part("VMX", "vmx", "|".join(_VMX_VALUES) + "|EPT disabled"), _SMT],
    "spec_rstack_overflow": [],
}
# Before Linux 4.19 was released, l1tf named SMT first.
OLD_L1TF = re.compile(r"VMX:? ?(SMT ?(?:vulnerable|disabled)),? ?L1D ?([^;]*)", re.IGNORECASE)
_OPEN = {("IBPB", "disabled"), ("vulnerable module", "loaded"), (SMT, "Host state unknown")}
_FLUSH_PHRASES = {
    "conditional cache flushes": "conditional L1D flush",
    "cache flushes": "unconditional L1D flush",
    "flush not necessary": "L1D flush not necessary",
}
_IDLE = ("disabled", "vulnerable", "not affected", "loaded", "flush not", "ept disabled")


def parts_of(name: str) -> list[StatusPart]:
    return _PARTS.get(name, [_SMT])


def absent_value(name: str, part: str) -> str:
    return next((known.absent for known in parts_of(name) if known.name == part), "not reported")


def open_parts(name: str, parts: Mapping[str, str]) -> list[str]:
    """The parts that leave an attack possible. Linux prints STIBP: disabled without SMT too."""
    opened = [
        part
        for part, value in parts.items()
        if value.lower().startswith("vulnerable") or (part, value) in _OPEN
    ]
    # A kernel that reports STIBP reports IBPB too, unless the CPU lacks it.
    if name == "spectre_v2" and parts.get("STIBP") == "disabled" and "IBPB" not in parts:
        opened.append("IBPB")
    return opened


def is_active(part: str, value: str) -> bool:
    return part != SMT and not value.lower().startswith(_IDLE)


def part_title(part: str) -> str:
    return "L1D flush" if part == "VMX" else part


def part_phrase(part: str, value: str) -> str:
    """A part with its value, as in `STIBP forced` or `conditional L1D flush`."""
    if part == "VMX" and value in _FLUSH_PHRASES:
        return _FLUSH_PHRASES[value]
    return f"{part_title(part)} {value}".strip()

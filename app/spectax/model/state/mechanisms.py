"""What kernels call their mitigations, and which names mean the same."""

import re
from typing import NamedTuple

# lscpu drops colons and wraps inside words. Phoronix drops commas and a few words, and spells "+".
_PUNCTUATION = frozenset(",;:()+/\\_-")
_DROPPED_WORDS = re.compile("cpu|processor|plus|to")


def fold_with_places(text: str) -> tuple[str, list[int]]:
    """What every tool leaves of a wording, with each character's place in the original."""
    places = [i for i, c in enumerate(text) if c not in _PUNCTUATION and not c.isspace()]
    letters = "".join(text[i].lower()[0] for i in places)
    dropped = {i for word in _DROPPED_WORDS.finditer(letters) for i in range(*word.span())}
    kept = [i for i in range(len(letters)) if i not in dropped]
    return "".join(letters[i] for i in kept), [places[i] for i in kept]


def fold(text: str) -> str:
    return fold_with_places(text)[0]


class Mechanism(NamedTuple):
    name: str
    active: tuple[str, ...] = ()
    """Short names of what runs. Some "Vulnerable" texts cost time, and some "Mitigation" none."""
    status: str = "mitigated"
    """The best that it achieves, which stands in where a report has lost the kernel's verdict."""
    spellings: tuple[str, ...] = ()
    relabelled: bool = False
    """Whether kernels disagree on the verdict for this very mechanism."""


def _row(spellings: str, active: str = "", status: str = "mitigated") -> Mechanism:
    name, *others = spellings.split(" | ")
    return Mechanism(name, tuple(filter(None, active.split(", "))), status, (name, *others))


def _relabelled(spellings: str, active: str = "") -> Mechanism:
    return _row(spellings, active, "vulnerable")._replace(relabelled=True)


_SSBD = "Speculative Store Bypass disabled"
_POINTERS = "__user pointer sanitization"
_SWAPGS = f"usercopy/swapgs barriers and {_POINTERS}"
_NO_SWAPGS = f"{_POINTERS} and usercopy barriers only; no swapgs barriers"
_EIBRS = "Enhanced IBRS{0} | Enhanced / Automatic IBRS{0}"

_MECHANISMS = {
    "meltdown": [
        _row("PTI | KPTI", "PTI"),
        _row("XEN PV detected, hypervisor mitigation required", status="unknown"),
    ],
    "spectre_v1": [
        _row(_POINTERS),
        _row(_SWAPGS, "swapgs barriers"),
        _row(_NO_SWAPGS, status="vulnerable"),
        _row("Load fences", "load fences"),
        _row(f"Load fences, {_POINTERS}", "load fences"),
        _row(f"Load fences, {_SWAPGS}", "load fences, swapgs barriers"),
        _row(f"Load fences, {_NO_SWAPGS}", "load fences", "vulnerable"),
        _row(f"{_POINTERS}, ori31 speculation barrier enabled", "speculation barrier"),
    ],
    "spectre_v2": [
        _row("Retpolines | Full generic retpoline | Full retpoline | Retpoline", "retpoline"),
        _relabelled("LFENCE | Full AMD retpoline | AMD retpoline (LFENCE/JMP)", "LFENCE retpoline"),
        _row("IBRS | IBRS (kernel)", "IBRS"),
        _row("Basic IBRS", "IBRS"),
        _row("IBRS (kernel and user space)", "IBRS, user IBRS"),
        _row("Full retpoline and IBRS (user space)", "retpoline, user IBRS"),
        _row("Retpolines and IBRS", "retpoline, IBRS"),
        _row(_EIBRS.format(""), "eIBRS"),
        _row(_EIBRS.format(" + LFENCE"), "eIBRS, LFENCE retpoline"),
        _row(_EIBRS.format(" + Retpolines"), "eIBRS, retpoline"),
        _row("IBP disabled", "no branch prediction"),
        _row("None", status="vulnerable"),
        _row(
            "Minimal generic ASM retpoline | Minimal ASM retpoline",
            "minimal retpoline",
            "vulnerable",
        ),
        _row("Minimal AMD ASM retpoline", "minimal retpoline", "vulnerable"),
        _row("Retpoline without IBPB", "retpoline", "vulnerable"),
        _row("Retpoline on Skylake+", "retpoline", "vulnerable"),
        _row("Retpoline with unsafe module(s)", "retpoline", "vulnerable"),
        _row("eIBRS with unprivileged eBPF", "eIBRS", "vulnerable"),
        _row(
            "eIBRS+LFENCE with unprivileged eBPF and SMT", "eIBRS, LFENCE retpoline", "vulnerable"
        ),
        _row("CSV2"),
        _row("Branch predictor hardening", "branch predictor hardening"),
        _row("Unprivileged eBPF enabled", "BHB", "vulnerable"),
        _row("Indirect branch serialisation (kernel only)"),
        _row("Indirect branch cache disabled"),
        _row("Software count cache flush", "count cache flush"),
        _row("Software count cache flush (hardware accelerated)", "count cache flush"),
    ],
    "spec_store_bypass": [
        _row(f"{_SSBD} | SSB disabled", "SSBD"),
        _row(f"{_SSBD} via prctl | SSB disabled via prctl", "opt-in SSBD"),
        _row(f"{_SSBD} via prctl and seccomp | SSB disabled via prctl and seccomp", "seccomp SSBD"),
        *(
            _row(f"Kernel entry/exit barrier ({kind})", "store forwarding barrier")
            for kind in ("eieio", "hwsync", "fallback", "unknown")
        ),
    ],
    "l1tf": [_row("PTE Inversion")],
    "itlb_multihit": [
        _row("Split huge pages", "split huge pages"),
        _row("VMX disabled"),
        _row("VMX unsupported"),
    ],
    "retbleed": [
        _row("IBRS", "IBRS"),
        _row("Enhanced IBRS", "eIBRS"),
        _row("Stuffing", "call depth tracking"),
        _row("untrained return thunk", "return thunk"),
        _row("IBPB", "IBPB on entry"),
        _row("untrained return thunk / IBPB on non-AMD based uarch", "return thunk", "vulnerable"),
    ],
    "spec_rstack_overflow": [
        Mechanism("", status="vulnerable", spellings=("No microcode",)),
        _row("Safe RET", "safe RET"),
        _relabelled("Safe RET, no microcode", "safe RET"),
        _relabelled("Microcode, no safe RET | Microcode", "SRSO microcode"),
        _row("IBPB", "IBPB on entry"),
        _row("IBPB on VMEXIT only", "IBPB on VM exit", "partly mitigated"),
        _row("Reduced Speculation", "reduced speculation"),
        _row("SMT disabled"),
    ],
    "gather_data_sampling": [
        _row("Microcode", "GDS microcode"),
        _row("Microcode (locked)"),
        _row("AVX disabled, no microcode", "no AVX"),
    ],
    "srbds": [_row("Microcode", "SRBDS microcode")],
    "reg_file_data_sampling": [_row("Clear Register File", "buffer clearing")],
    "indirect_target_selection": [
        _row("Aligned branch/return thunks", "aligned thunks"),
        _row("Retpolines, Stuffing RSB", "retpoline, call depth tracking"),
        _row("Vulnerable, KVM: Not affected", status="partly mitigated"),
    ],
    "tsa": [
        _row("Clear CPU buffers: user/kernel boundary", "buffer clearing", "partly mitigated"),
        _row("Clear CPU buffers: VM", "buffer clearing", "partly mitigated"),
    ],
    "ghostwrite": [_row("xtheadvector disabled", "no xtheadvector")],
    "vmscape": [
        _row("IBPB before exit to userspace", "IBPB on VM exit"),
        _row("IBPB on VMEXIT", "IBPB on VM exit"),
    ],
}
_IN_ANY_FILE = [
    _row("Clear CPU buffers", "buffer clearing"),
    _row("Clear CPU buffers attempted, no microcode", "buffer clearing", "vulnerable"),
    _row("No microcode", status="vulnerable"),
    _row("TSX disabled"),
    _row("No mitigations", status="unknown"),
    _row("Dependent on hypervisor status", status="unknown"),
    _row("RFI Flush", "RFI flush"),
    _row("RFI Flush, L1D private per thread", "RFI flush"),
    _relabelled("L1D private per thread"),
]


def _by_spelling(mechanisms: list[Mechanism]) -> dict[str, Mechanism]:
    return {fold(spelling): known for known in mechanisms for spelling in known.spellings}


_COMMON = _by_spelling(_IN_ANY_FILE)
_KNOWN = {name: _COMMON | _by_spelling(rows) for name, rows in _MECHANISMS.items()}
TECHNIQUES = frozenset(
    technique for rows in _KNOWN.values() for row in rows.values() for technique in row.active
)
"""The short names of all that can run, such as `PTI`."""


def mechanisms_of(name: str) -> dict[str, Mechanism]:
    """The mechanisms that a vulnerability's file may name, by folded spelling."""
    return _KNOWN.get(name, _COMMON)

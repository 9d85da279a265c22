"""What the kernel's log says of the processor and its mitigations.

Other sources tell the same facts more fully, so the log only fills in what they leave open.
"""

import re

from spectax.formats.toolkit.reading import Reading
from spectax.model.state.versions import microcode_name
from spectax.model.values import squeeze

# The time of dmesg, of `dmesg -T`, or of the system's journal.
_STAMP = re.compile(r"(?:<\d>)?\[(?: *\d+\.\d{6}|\w{3} \w{3} [\d :]{16})\] |.{0,80}? kernel: ")
_CPU = re.compile(
    r"\bCPU0: ((?:\d+th Gen |Genuine )?(?:Intel|INTEL|AMD|Hygon|QEMU)\b.{1,200}?)"
    r" (?:\(fam(?:ily)?: |stepping )"
)
_MICROCODE = re.compile(
    r"\bmicrocode: .{0,80}?(?:revision[=:]? ?|patch_level=)(0x[0-9a-fA-F]{1,16})\b"
)
_PTI = re.compile(r"Kernel/User page tables isolation: (?:force )?(enabled|disabled)")
# The log's lines on other flaws leave out "SMT vulnerable", and so would read as safer than it is.
_SPECTRE = re.compile(r"\bSpectre V([12]) : ((?:Mitigation: |Vulnerable).{0,200})")
_ANY_VERDICT = re.compile(r": (?:Mitigation|Vulnerable)\b|CPU bug present")


def is_unread_verdict(line: str) -> bool:
    """Whether the line is the log's word on a flaw, and `read_dmesg` passes it over."""
    return is_logged(line) and bool(_ANY_VERDICT.search(line)) and not _SPECTRE.search(line)


def is_logged(line: str) -> bool:
    """Whether the line is a message in the kernel's log."""
    return _STAMP.match(line) is not None


def read_dmesg(text: str, reading: Reading) -> None:
    if cpu := _CPU.search(text):
        reading.machine.setdefault("cpu_model", squeeze(cpu[1]))
    # An update while booting comes after the revision that it replaces.
    if revisions := _MICROCODE.findall(text):
        reading.config.setdefault("microcode", microcode_name(revisions[-1]))
    has_verdict = "meltdown" in reading.config.get("vulnerabilities", {})
    if (pti := _PTI.findall(text)) and not has_verdict:
        reading.config.setdefault("flags", {"pti": "on" if pti[-1] == "enabled" else "off"})
    if verdicts := {f"spectre_v{number}": said.strip() for number, said in _SPECTRE.findall(text)}:
        reading.config.setdefault("vulnerabilities", verdicts)

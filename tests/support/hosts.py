"""One invented boot, printed the way each tool would print it."""

import json
import re

from spectax.model.bundle import Config
from spectax.model.state import state_of

SYSFS = "/sys/devices/system/cpu/vulnerabilities"
MITIGATED = {
    "itlb_multihit": "KVM: Mitigation: Split huge pages",
    "l1tf": "Mitigation: PTE Inversion; VMX: conditional cache flushes, SMT vulnerable",
    "mds": "Mitigation: Clear CPU buffers; SMT vulnerable",
    "meltdown": "Mitigation: PTI",
    "spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl",
    "spectre_v1": "Mitigation: usercopy/swapgs barriers and __user pointer sanitization",
    "spectre_v2": "Mitigation: Enhanced / Automatic IBRS + Retpolines; IBPB: conditional; IBRS_FW; "
    "STIBP: conditional; RSB filling; PBRSB-eIBRS: SW sequence; BHI: SW loop, KVM: SW loop",
    "srbds": "Not affected",
    "vmscape": "Mitigation: IBPB before exit to userspace",
}
UNMITIGATED = MITIGATED | {
    "itlb_multihit": "KVM: Vulnerable",
    "l1tf": "Mitigation: PTE Inversion; VMX: vulnerable",
    "mds": "Vulnerable; SMT vulnerable",
    "meltdown": "Vulnerable",
    "spec_store_bypass": "Vulnerable",
    "spectre_v1": "Vulnerable: __user pointer sanitization and usercopy barriers only; "
    "no swapgs barriers",
    "spectre_v2": "Vulnerable; IBPB: disabled; STIBP: disabled; PBRSB-eIBRS: Vulnerable; "
    "BHI: Vulnerable",
    "vmscape": "Vulnerable",
}
WITHOUT_SMT = {
    name: text.replace("SMT vulnerable", "SMT disabled").replace(" STIBP: conditional;", "")
    for name, text in MITIGATED.items()
}


def state(**config):
    return state_of(Config(**{"kernel": "6.1.0", **config}))


def reported(**texts):
    return state(vulnerabilities=texts)


def in_lscpu_words(text):
    if not text.startswith("Mitigation"):
        return text
    return text.replace(":", ";", 1).replace(":", "")


def in_phoronix_words(text):
    text = text.replace("Mitigation: ", "Mitigation of ").replace(" + ", " plus ")
    text = text.replace("Speculative Store Bypass", "SSB").replace(",", "")
    return re.sub(r"(?i)\b(cpu|processor|to) ", "", text)


def grep(texts, folder=f"{SYSFS}/", separator=":"):
    return "".join(f"{folder}{name}{separator}{text}\n" for name, text in texts.items())


def _lscpu_rows(texts):
    return [(n.replace("_", " ").capitalize(), in_lscpu_words(t)) for n, t in texts.items()]


def lscpu(texts, label="Vulnerability {}:"):
    return "".join(f"{label.format(name):40} {text}\n" for name, text in _lscpu_rows(texts))


def lscpu_tree(texts, width=200):
    lines = ["Vulnerabilities:"]
    for name, text in _lscpu_rows(texts):
        pieces = [text[start : start + width] for start in range(0, len(text), width)]
        lines += [f"  {name + ':':28}{pieces[0]}", *(" " * 30 + piece for piece in pieces[1:])]
    return "\n".join(lines) + "\n"


def lscpu_json(texts):
    children = [{"field": f"{name}:", "data": text} for name, text in _lscpu_rows(texts)]
    tree = [{"field": "Vulnerabilities:", "data": None, "children": children}]
    return json.dumps({"lscpu": tree}, indent=3)


def phoronix(texts):
    return " + ".join(f"{name}: {in_phoronix_words(text)}" for name, text in texts.items())

"""inxi, spectre-meltdown-checker and Prometheus's node exporter, which reword the kernel's files.

Each one's output is rewritten as the plain `label: value` lines that the other readers know.
"""

import re
from collections.abc import Iterable, Iterator

from spectax.model.flaws import FLAWS
from spectax.model.values import squeeze

_INXI_SECTION = re.compile(
    r"^(?P<indent> {0,12})(?:System|CPU):(?=\s{1,20}(?:Host|Kernel|Info|Topology): ).*+"
    r"(?:\n(?P=indent)[ \t]++\S.*+)*+",
    re.MULTILINE,
)
_INXI_FACTS = {
    "Kernel: {}": r"\bKernel: (\d\S*)",
    "/proc/cmdline: {}": r"\bparameters: (.{1,4000}?)(?= [A-Z]\w+: |$)",
    "Model name: {}": r"\bmodel: (.{1,200}?)(?= [\w-]+: |$)",
    "CPU family: {}": r"\bfamily: (?:\w+ \()?(\d+)\b",
    "Model: {}": r"\bmodel-id: (?:\w+ \()?(\d+)\b",
    "Microcode: 0x{}": r"\bmicrocode: (?:0x)?([0-9A-F]+)\b",
}
_INXI_SMT = {"enabled": 1, "disabled": 0, "<unsupported>": 0}
_INXI_FLAW = re.compile(r"Type: (\w+) (mitigation|status): (.{1,2000}?)(?= Type: |$)")

_CHECKER_HEAD = re.compile(r"^ *(Kernel is Linux|CPU is) (.+)", re.MULTILINE)
_CHECKER_BLOCK = re.compile(r"^ *(CVE-[\d-]+) aka .*+(?:\n *[*>] .*+)*+", re.MULTILINE)
_CHECKER_TEXT = re.compile(r"the /sys interface: +(?:(?:YES|NO|UNKNOWN) +\((.+)\)|(.+))")
_CHECKER_REST = re.compile(
    r"^ *(?:[*>] |Spectre and Meltdown mit|Checking for vuln|Hardware check|Need more|A false).*",
    re.MULTILINE,
)
_BY_CVE = {cve: name for name, record in FLAWS.items() for cve in record.cves}

_METRIC = re.compile(
    r"^ *(?:# (?:HELP|TYPE) .*|((?:node|go|process|promhttp)_\w++)(?:\{(.*)\})? [\d.eE+ Na-]++)$",
    re.MULTILINE,
)
_METRIC_LABEL = re.compile(r'(\w{1,40})="([^"]*+)"')


def in_plain_words(text: str) -> str:
    """The text with these tools' output rewritten. What cannot be rewritten stays as it is."""
    text = _INXI_SECTION.sub(lambda found: _in_place(found, _inxi(squeeze(found[0]))), text)
    if _CHECKER_BLOCK.search(text):
        text = _CHECKER_BLOCK.sub(lambda found: _in_place(found, [_checker_flaw(found)]), text)
        text = _CHECKER_REST.sub("", _CHECKER_HEAD.sub(_checker_head, text))
    return _METRIC.sub(lambda found: "\n".join(_metric(found)), text)


def _in_place(found: re.Match[str], lines: Iterable[str]) -> str:
    """The lines, padded to as many as they replace, so that later lines keep their numbers."""
    text = "\n".join(lines)
    return text + "\n" * (found[0].count("\n") - text.count("\n"))


def _inxi(section: str) -> Iterator[str]:
    head, _, flaws = section.partition("Vulnerabilities: ")
    for line, pattern in _INXI_FACTS.items():
        if found := re.search(pattern, head):
            yield line.format(found[1])
    if (smt := re.search(r"\bsmt: (\S+)", head)) and smt[1] in _INXI_SMT:
        yield f"/sys/devices/system/cpu/smt/active: {_INXI_SMT[smt[1]]}"
    for name, kind, text in _INXI_FLAW.findall(flaws):
        # inxi deletes "Mitigation: ", also where it follows "KVM: ".
        text = re.sub("^KVM: (?!Vulnerable)", "KVM: Mitigation: ", text)
        yield f"vulnerabilities/{name}: {'Mitigation: ' if kind == 'mitigation' else ''}{text}"
    if rest := _INXI_FLAW.sub("", flaws).strip():
        yield f"Vulnerabilities {rest}"


def _checker_head(found: re.Match[str]) -> str:
    return f"Model name: {found[2]}" if found[1] == "CPU is" else f"Kernel: {found[2]}"


def _checker_flaw(block: re.Match[str]) -> str:
    """The kernel's text that the checker quotes. Its own verdict is no report of the kernel's."""
    quote = _CHECKER_TEXT.search(block[0])
    if quote and block[1] in _BY_CVE:
        return f"vulnerabilities/{_BY_CVE[block[1]]}: {quote[1] or quote[2]}"
    return block[0].partition("\n")[0]


def _metric(found: re.Match[str]) -> Iterator[str]:
    labels = dict(_METRIC_LABEL.findall(found[2] or ""))
    if found[1] == "node_uname_info" and {"nodename", "release"} <= labels.keys():
        yield f"Linux {labels['nodename']} {labels['release']}"
    elif found[1] == "node_cpu_info":
        yield f"Model name: {labels.get('model_name', '')}"
        yield f"Microcode: {labels.get('microcode', '')}"
    elif found[1] == "node_cpu_vulnerabilities_info":
        if not {"codename", "state", "mitigation"} <= labels.keys():
            yield found[0]
            return
        text = labels["mitigation"]
        # The exporter calls a text unknown if it does not begin with the verdict.
        if not text.startswith(("KVM: ", "Processor ")):
            text = f"{labels['state'].capitalize()}: {text}".rstrip(": ")
        yield f"vulnerabilities/{labels['codename']}: {text}"

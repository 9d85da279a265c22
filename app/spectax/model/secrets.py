"""Removes secrets from text. A kernel command line can hold some, so only known words stay."""

import re
from collections.abc import Iterator
from functools import lru_cache

from spectax.model.flaws import FLAWS

_MITIGATIONS = r"""
    mitigations | k?pti | nok?pti | nokaiser | (no)?spec(tre)?_\w+ | ssbd | l1d_flush | tsx
    | noibrs | noibpb | nobp | ibt
    | no_\w+_(flush|barrier) | rfi_flush | expoline | cfi | nosmt | smt | smt_enabled | noht
    | nopcid | noinvpcid | dis_ucode_ldr | (clear|set)cpuid | nosm[ae]p | (no)?kaslr
    | init_on_(alloc|free) | randomize_kstack_offset | hardened_usercopy | slab_nomerge | vsyscall
    | page_poison | page_alloc\.shuffle | sl[au]b_debug | split_lock_detect | lockdown | lsm
"""
_PERFORMANCE = r"""
    isolcpus | nohz | nohz_full | rcu_nocbs | rcu_nocb_poll | irqaffinity | maxcpus | nr_cpus
    | possible_cpus | nosmp | mem | idle | nohlt | preempt | threadirqs | skew_tick | highres
    | (default_)?hugepage(s|sz) | transparent_hugepage\w* | thp_\w+ | numa | numa_balancing
    | (intel|amd)_(pstate|iommu) | iommu | swiotlb | clocksource | tsc | notsc | elevator
    | (no|nmi_)watchdog | nosoftlockup | audit | selinux | apparmor | security | psi | schedstats
    | cgroup_(disable|enable|no_v1) | swapaccount | pcie_aspm | mem_encrypt | no5lvl | noxsave\w*
    | nofsgsbase | nopku | nopvspin | nox2apic | noapic | eagerfpu | mce | disable_radix
    | debug_pagealloc | kasan | kmemleak | rodata | noautogroup | powersave
    | (kvm\w* | intel_idle | processor | cpuidle\w* | cpufreq | amd_pstate | iommu | rcu(pdate|tree)
        | workqueue | zswap | scsi_mod | kfence | arm64 | kasan)\.\w+
"""
_NAMED_AS_FLAWS = "|".join(name for name, record in FLAWS.items() if record.off is None)
_KNOWN = re.compile(f"{_MITIGATIONS}|{_NAMED_AS_FLAWS}|{_PERFORMANCE}", re.VERBOSE | re.ASCII)
# A mitigation that does not exist yet will be switched like the others, and "off" is no secret.
_SWITCH = re.compile(r"[a-z]\w{1,40}=(off|on|force|full)(,nosmt)?", re.ASCII)
_PLAIN_VALUE = re.compile(r"[\w,.:/+^-]*", re.ASCII)
_WORD = re.compile(r'(?:[^\s"]++|"[^"]*+"?)++')

_SECRET_ENDINGS = (
    *("password", "passwd", "passphrase", "secret", "token", "credential", "credentials"),
    *("sshkey", "apikey", "api_key", "api-key", "access_key", "secret_key", "luks.key"),
)
_SECRET_NAMES = (
    *("ip", "nfsroot", "nfsaddrs", "netroot", "iscsiroot", "iscsi_initiator", "iscsi_username"),
    *("bootif", "cryptkey", "cryptdevice", "netconsole", "ifname", "nameserver", "inst.ks"),
    *("cloud-config-url", "ignition.config.url"),
)
_SECRET_FAMILIES = ("rd.iscsi.", "rd.luks.", "systemd.set_credential", "systemd.setenv")
_SECRET_NAME = (
    rf"(?:{'|'.join(map(re.escape, _SECRET_NAMES))}"
    rf"|(?:{'|'.join(map(re.escape, _SECRET_FAMILIES))})[\w.-]{{0,40}}+"
    rf"|[\w.-]{{0,60}}?(?:{'|'.join(map(re.escape, _SECRET_ENDINGS))})(?:_in)?)"
)
_SECRET_WORD = re.compile(
    rf"""(?:(?<![^\s"'>,;(\[])|(?<=\\[nt]))(?=[\w.-]{{2,80}}+=){_SECRET_NAME}=
    (?:"[^"\n]{{0,200}}"(?![\w])|\\"[^"\n]{{0,200}}\\"|'[^'\n]{{0,200}}'(?![\w]))?
    # The rest of the word, but not what closes the JSON string or XML element around it.
    \S*?(?=\s|\Z|\\n|</|(?:\\?"|&quot;)(?:[\s,}}\]/>]|\Z))""",
    re.VERBOSE | re.IGNORECASE,
)

_LABEL = (
    r"(?:(?i:kernel[ _-](?:command[ _-]line|cmdline|parameters))|/proc/cmdline"
    r"|(?:(?<=\] )|(?<=kernel: ))Command\ line|(?:(?<=\")|(?<=&quot;))cmdline(?=\\?\"|&quot;)"
    r"|GRUB_CMDLINE_LINUX(?:_DEFAULT)?)"
)
_QUOTE = r"(?:\\?\"|&quot;)"
_LABELLED = re.compile(
    rf"{_LABEL}(?:{_QUOTE}? {{0,9}}[:=][ \t]*+(?P<quote>{_QUOTE})|:[ \t]*+|(?<=parameters)>)"
    r"|\bcat /proc/cmdline[ \t]*+\r?\n"
)
# Words that only a boot loader writes.
_MARKER = re.compile(
    r"(?<![\w./?&=-])(?:BOOT_IMAGE=|initrd=|console=(?:tty|hvc)|crashkernel=|rd\.lvm\.lv="
    r"|root=(?:\\?/dev\\?/|(?:PART)?(?:UUID|LABEL)=|ZFS=|live:|nfs|iscsi:))"
)
_LEAD_IN = re.compile(rf"(?s:.*)(?:(?P<quote>(?<![\w=\\]){_QUOTE})|(?P<tag>>)|: |\] |\\n|\t)")
_CLOSINGS = {
    '"': re.compile(r'(?<!\\)"|[\r\n]'),
    '\\"': re.compile(r'(?<!\\)\\?"|[\r\n]'),
    "&quot;": re.compile(r"(?<!\\)&quot;|[<\r\n]"),
    ">": re.compile(r"[<\r\n]"),
    "": re.compile(r'[\r\n]|\\[nr]|</|"[,}\]]'),
}
_INNER_QUOTE = re.compile(r'\\{0,3}(?:"|&quot;)')
_LABEL_TRIGGERS = ("cmdline", "command line", "command_line", "command-line", "parameters")
_MARKER_TRIGGERS = ("boot_image=", "initrd=", "console=", "crashkernel=", "rd.lvm.lv=", "root=")
# It starts with the "=", which the matcher can then skip to.
_ASSIGNMENT = re.compile(r"=(?<=\w=)")
_SECRET_TRIGGERS = (
    *(f"{name}=" for name in _SECRET_NAMES + _SECRET_ENDINGS),
    *_SECRET_FAMILIES,
    "_in=",
)
_BLOCK = 1 << 14

# Each kind: words that a text must hold, and the pattern of what stands before the credential.
_VALUE = r"""(?:"[^"\n]{1,200}"(?=\s|\Z)|'[^'\n]{1,200}'(?=\s|\Z)|[^\s"'&<\\]++)"""
_CREDENTIALS = [
    (triggers, re.compile(pattern))
    for triggers, pattern in {
        ("://",): r"(://[^\s:/@]{0,100}+:)[^\s/\"]{1,200}(?=@)",
        ("pass", "pwd", "secret", "token", "key=", "authenticate"): (
            r"(?i:((?:passw(?:or)?d|\bpass|_pwd|secret|token|api[_-]?key|--authenticate)="
            rf"|-(?:password|pass|authenticate) (?!-))){_VALUE}"
        ),
        ('"authenticate"',): r'("authenticate": ?")[^"\n]++',
        ("authorization:",): r"""(?i:(authorization: ?(?:basic |bearer )?+))[^\s"'<\\]++""",
        (" -a ",): (
            r"((?:(?:redis|valkey)-(?:benchmark|cli)|memtier_benchmark|\bab(?=.{0,300}? -A ))"
            rf" (?:[^\s|;&]{{1,100}}+ ){{0,30}}?-[aA] ){_VALUE}"
        ),
        ("mysql", "mariadb"): (
            rf"((?:mysql|mariadb)[\w-]{{0,9}}+ (?:[^\s|;&]{{1,100}}+ ){{0,30}}?-p){_VALUE}"
        ),
    }.items()
]


def is_known_parameter(word: str) -> bool:
    """Whether a word is one of the kernel's that bear on mitigations or performance."""
    name, _, value = word.replace("\\/", "/").partition("=")
    return bool(_KNOWN.fullmatch(name.lower().replace("-", "_")) and _PLAIN_VALUE.fullmatch(value))


def kept_words(cmdline: str) -> Iterator[str]:
    for match in _WORD.finditer(cmdline):
        if match[0] == "--":
            return  # The rest is for init, and the kernel does not act on it.
        if word := _kept(match[0][:500]):
            yield word


@lru_cache(maxsize=1024)
def _kept(quoted: str) -> str:
    word = quoted.replace('"', "")
    harmless = is_known_parameter(word) or _SWITCH.fullmatch(word)
    return word if harmless and not _SECRET_WORD.match(word) else ""


def scrub_cmdline(cmdline: str) -> str:
    """Only the words that bear on mitigations or performance."""
    return " ".join(kept_words(cmdline))


def scrub_text(text: str) -> str:
    """`text` with its kernel command lines scrubbed, and without words that carry a secret."""
    return "".join(mask_credentials(_scrub_block(block)) for block in _blocks(text))


def mask_credentials(text: str) -> str:
    """A command or an address, with stars for its passwords and tokens."""
    lowered = text.lower()
    for triggers, pattern in _CREDENTIALS:
        if any(trigger in lowered for trigger in triggers):
            text = pattern.sub(r"\1***", text)
    return text


def cmdlines_in(line: str) -> list[str]:
    """The kernel command lines that a line of text holds, scrubbed."""
    spans = list(_labelled(line)) or _marked(line)
    return [scrub_cmdline(line[start:end]) for start, end in spans]


def _blocks(text: str) -> Iterator[str]:
    """Whole lines, a few at a time, so that the patterns only run near a word of interest."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        if "/proc/cmdline" in text[end - 40 : end]:
            end = text.find("\n", end) + 1 or len(text)
        yield text[start:end]
        start = end


def _scrub_block(text: str) -> str:
    lowered = text.lower()
    if any(trigger in lowered for trigger in _LABEL_TRIGGERS):
        text = _scrub_spans(text, _labelled(text))
    if not _ASSIGNMENT.search(text):
        return text
    if any(trigger in lowered for trigger in _MARKER_TRIGGERS):
        text = _scrub_spans(text, _marked(text))
    if any(trigger in lowered for trigger in _SECRET_TRIGGERS):
        text = _SECRET_WORD.sub("", text)
    return text


def _scrub_spans(text: str, spans: Iterator[tuple[int, int]]) -> str:
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], scrub_cmdline(_INNER_QUOTE.sub('"', text[start:end]))]
        done = end
    return "".join([*pieces, text[done:]])


def _end(text: str, start: int, delimiter: str) -> int:
    closing = _CLOSINGS[delimiter].search(text, start)
    return closing.start() if closing else len(text)


def _labelled(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while label := _LABELLED.search(text, end):
        delimiter = label["quote"] or (">" if label[0].endswith(">") else "")
        end = _end(text, label.end(), delimiter)
        yield label.end(), end


def _marked(text: str) -> Iterator[tuple[int, int]]:
    """Command lines with no label: from a boot loader's word to the line's or string's ends."""
    end = 0
    while marker := _MARKER.search(text, end):
        start = max(end, *(text.rfind(mark, end, marker.start()) + 1 for mark in "\r\n"))
        delimiter = ""
        if before := _LEAD_IN.match(text, start, marker.start()):
            start, delimiter = before.end(), before["quote"] or before["tag"] or ""
        end = _end(text, marker.end(), delimiter)
        yield start, end

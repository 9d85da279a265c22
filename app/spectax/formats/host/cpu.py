"""The processor, as lscpu (in any language) or /proc/cpuinfo describes it."""

import re
from collections import defaultdict
from collections.abc import Sequence

from spectax.formats.host.fields import Field
from spectax.formats.toolkit.reading import Reading
from spectax.model.arm import core_name
from spectax.model.cpu import cpu_key
from spectax.model.state.versions import microcode_name
from spectax.model.values import Value, param_value, squeeze

# lscpu's labels in each of util-linux's translations, and those of /proc.
_LABELS = {
    "name": r"model ?na(me|vn|am|mn)|modellnam[en]|no\w+ d\w+ mod[eè]l\w|nome modello|mallinimi"
    r"|(název|nazwa|ime|имя|назва) (model|модел)\w|modem ismi|tên mô hình|型号名称|型號名稱"
    r"|モデル名|모델 이름",
    "threads_a_core": r"(thread|hilo|fil|fire|поток|нит|wątk|vlák|tråd|draden|dretv|tópico)\S* .+"
    r"|.*(hari kopurua|iş parçacığı|tuyến mỗi lõi|线程数|執行緒|スレッド|스레드).*",
    "cores_a_socket": r"(core\(|kern|kärn|cœur|núcleo|jader|jezgr|inti|rdzeni|ядер)\S* \w+ \S+"
    r"|socket bakoitzeko.*|soket başına.*|số lõi mỗi.*|.*(座的核数|端核心數|のコア数)",
    "sockets": r"«?(socke[tl]|soke[tr]|sokler|soquete|[ck]l[au]st[er]|сокет|кластер)\S*|patic"
    r"|gniazd|uttag|cpu.(voeten|podnožja)|số đế cắm|座|ソケット数",
    "threads": r"cpu(\(s\)|'s|'er|\(er\))|processeur\(s\)|počet cpu|процесори",
    "online": r"on-?line cpu.{1,5}l\w{3,4}|在线 cpu 列表|popis online.*|lista aktywnych cpu"
    r"|オンラインに.*|çevrimiçi.*|.* cpu trực tuyến",
    "family": r"cpu.(famil\w+|系列|家族|ファミリー)|(fam[ií]l\w+|rodz?ina|keluarga|họ) .*cpu.*"
    r"|prozessorfamilie|famille de processeur|işlemci ailesi|с[еі]мейство .+",
    "model": r"mod[eè]l(|l|e|o|oa)|malli|модель|mô hình|型号|型號|モデル",
    "stepping": r"stepping|步进",
    "microcode": r"microcode( version)?|.*/microcode/version",
    "hypervisor": r".*(h[iy]per(vi[sz]|nadz)|г[иі]перв|ハイパーバイザ|超管理器|bộ ảo hóa).*",
    "memory": r"memtotal",
    **{
        label.replace(" ", "_"): label
        for label in (
            *("processor", "siblings", "cpu cores", "physical id", "cpu", "revision", "platform"),
            *("machine", "cpu implementer", "cpu part", "cpu variant", "cpu revision"),
            *("cpu architecture", "isa"),
        )
    },
}
_LABEL = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _LABELS.items()))
# These values tell what they are, whatever the language of their label.
_VALUE = re.compile(
    r"(?P<flags>fpu .*)|(?P<architecture>x86_64|i[3-6]86|aarch64|armv\w+|ppc64(le)?|s390x|riscv64)"
    r"|(?P<likely_name>(\d+th Gen )?(Intel\(R\)|AMD) .*\d.*)"
)
_AFTER_PCID = {"sse4_1", "lahf_lm", "hypervisor"}

Facts = defaultdict[str, list[str]]


def read_cpu(fields: Sequence[Field], reading: Reading) -> None:
    facts = _facts(fields)
    if name := _model_name(facts):
        reading.machine["cpu_model"] = name
    elif not (facts["flags"] or facts["architecture"] or facts["microcode"] or facts["isa"]):
        return
    flags = set(facts["flags"][0].split()) if facts["flags"] else set()
    if hardware := _hardware(facts, flags):
        reading.machine["hardware"] = hardware
    # A line that was cut short must not pass for a CPU without PCID.
    if "pcid" in flags or flags & _AFTER_PCID:
        reading.config["pcid"] = "pcid" in flags
    if flags & {"pti", "kaiser"}:
        reading.config["flags"] = {"pti": "on"}
    if (smt := _smt(facts)) is not None:
        reading.config["smt"] = smt
    if revisions := sorted({_microcode(revision) for revision in facts["microcode"]} - {""}):
        reading.config["microcode"] = ", ".join(revisions)


def count_cpus(cpu_list: str) -> int:
    """How many CPUs a list such as "0-3,8" names."""
    spans = re.findall(r"(\d{1,6})(?:-(\d{1,6}))?", cpu_list)
    return sum(int(last or first) - int(first) + 1 for first, last in spans)


def _facts(fields: Sequence[Field]) -> Facts:
    facts: Facts = defaultdict(list)
    for found in fields:
        label = squeeze(found.label).replace("İ", "i").lower()
        if label and found.value and "bios" not in label:
            match = _LABEL.fullmatch(label) or _VALUE.fullmatch(found.value[:10_000])
            # lscpu's labels begin with a capital. "e1000e: Intel(R) PRO/1000" is a driver's line.
            if match and match.lastgroup == "likely_name" and re.match("[a-z0-9]", found.label):
                continue
            if match and match.lastgroup:
                facts[match.lastgroup].append(squeeze(found.value))
                found.is_read = True
    return facts


def _model_name(facts: Facts) -> str:
    cores = zip(facts["cpu_implementer"], facts["cpu_part"], strict=False)
    names = (
        [core_name(implementer, part) for implementer, part in cores]
        or [name for name in facts["name"] if name != "-"]
        or [name for name in facts["cpu"] if name.startswith(("POWER", "Power", "PPC"))]
        or facts["likely_name"][:1]
        # Phoronix's summary of a system.
        or [name for name in facts["processor"] if not name.isdigit()][:1]
    )
    distinct: dict[str, str] = {}
    for name in dict.fromkeys(names):
        distinct.setdefault(cpu_key(name[:500]), name)
    return " + ".join(sorted(distinct.values()))


def _number(facts: Facts, name: str) -> int:
    digits = re.match(r"\d{1,12}(?= |$)", facts[name][0]) if facts[name] else None
    return int(digits[0]) if digits else 0


def _smt(facts: Facts) -> bool | None:
    if threads := _number(facts, "threads_a_core"):
        return threads > 1
    siblings, cores = _number(facts, "siblings"), _number(facts, "cpu_cores")
    return siblings > cores if siblings and cores else None


def _microcode(revision: str) -> str:
    if re.fullmatch(r"[1-9]\d{0,10}", revision):
        return hex(int(revision))  # Kernels before 3.2 and Red Hat's 2.6.32 print it in decimal.
    return microcode_name(revision) if re.fullmatch(r"0[xX][0-9a-fA-F]{1,16}", revision) else ""


def _hardware(facts: Facts, flags: set[str]) -> dict[str, Value]:
    memory = _number(facts, "memory") / 2**20
    counts = {
        "cores": _number(facts, "cores_a_socket") * _number(facts, "sockets")
        or _number(facts, "cpu_cores") * len(set(facts["physical_id"])),
        "threads": count_cpus("".join(facts["online"][:1]))
        or _number(facts, "threads")
        or len({number for number in facts["processor"] if number.isdigit()}),
        # Whole gigabytes, as the total moves a little from one kernel to the next.
        "memory_gb": round(memory) if memory >= 2 else round(memory, 1),
        "virtualization": _virtualization(facts, flags),
        "architecture": next(iter(facts["architecture"]), "") or _architecture(facts, flags),
    }
    hardware: dict[str, Value] = {name: value for name, value in counts.items() if value}
    if facts["cpu_variant"] and facts["cpu_revision"]:
        variant, revision = facts["cpu_variant"][0], facts["cpu_revision"][0]
        facts["stepping"].append(f"r{variant.removeprefix('0x')}p{revision}")
    facts["model"] = facts["revision"] or facts["model"] or facts["cpu_revision"]
    return hardware | {
        name: param_value(facts[name][0]) for name in ("family", "model", "stepping") if facts[name]
    }


def _architecture(facts: Facts, flags: set[str]) -> str:
    if "lm" in flags:
        return "x86_64"
    if facts["cpu_implementer"]:
        return "armv7l" if facts["cpu_architecture"][:1] == ["7"] else "aarch64"
    return "riscv64" if "".join(facts["isa"]).startswith("rv64") else ""


def _virtualization(facts: Facts, flags: set[str]) -> str:
    if facts["hypervisor"]:
        return facts["hypervisor"][0].lower().replace("phyp", "powervm")
    if facts["platform"][:1] == ["pSeries"]:
        return "kvm" if "qemu" in "".join(facts["machine"]) else "powervm"
    if "hypervisor" in flags:
        return "virtual"
    return "none" if "lahf_lm" in flags or facts["platform"][:1] == ["PowerNV"] else ""

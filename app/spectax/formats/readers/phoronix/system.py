"""A Phoronix system entry as a machine and a configuration."""

import re
from datetime import datetime
from xml.etree.ElementTree import Element

from spectax.formats.host.security_note import read_security_note
from spectax.formats.readers.phoronix.elements import child, notes_of, place_of
from spectax.formats.toolkit.reading import Reading
from spectax.model.cpu import cpu_name
from spectax.model.errors import InputError
from spectax.model.limits import Limits
from spectax.model.secrets import scrub_cmdline
from spectax.model.values import Value, squeeze

_COMPONENT = re.compile(r"(?:^|, )([A-Z][\w .-]{0,30}): ")
_COUNTS = re.compile(r"\((\d{1,5}) Cores?(?: / (\d{1,5}) Threads)?\)")
_SOCKETS = re.compile(r"\d{1,3} x ")
_KERNEL = re.compile(r"(.+?) \((\w+)\)(.*)")
_MODULES = re.compile(r"(?:(\d{1,3}) x )?(\d{1,9}) ?([MGT])B")
_BIOS = re.compile(r"\((?:[^()]|\([^()]{0,40}\)){0,100} BIOS\)")
_GOVERNOR = re.compile(r"\b(?:performance|powersave|ondemand|conservative|schedutil|userspace)\b")
_GIGABYTES = {"M": 1 / 1024, "G": 1, "T": 1024}
_CONTAINERS = re.compile(r"docker|podman|lxc|openvz|nspawn|container")
_HYPERVISORS = re.compile(r"kvm|xen|vmware|qemu|microsoft|oracle|amazon|google|parallels|wsl")
# Before this version, "Cores" could count threads.
_COUNTS_THREADS_SINCE = 8


def read_system(system: Element, client: str, limits: Limits) -> Reading:
    """Read a <System>. `client` names the version of Phoronix Test Suite that saved the file."""
    place = place_of(system)
    hardware, software = (_components(system, tag, limits) for tag in ("Hardware", "Software"))
    notes = notes_of(system)
    if notes is None:
        raise InputError(place, "the system's <JSON> is broken, so its mitigations cannot be read")
    reading = Reading(started_at=_time(child(system, "TimeStamp")))
    facts = _memory(hardware.get("Memory", ""))
    if kernel := _KERNEL.fullmatch(software.get("Kernel", "")):
        # A build date follows the architecture, and tells daily builds apart.
        release, architecture, build_date = kernel.groups()
        reading.config["kernel"], facts["architecture"] = release + build_date, architecture
    elif software.get("Kernel"):
        reading.config["kernel"] = software["Kernel"]
    layer = software.get("System Layer", "").lower()
    if container := _CONTAINERS.search(layer):
        reading.environment["container"] = container[0]
    else:
        known = _HYPERVISORS.search(layer)
        facts["virtualization"] = known[0] if known else layer or "none"
    version = re.search(r"\d{1,3}", child(system, "TestClientVersion") or client)
    if counts := _COUNTS.search(hardware.get("Processor", "")):
        cores, threads = int(counts[1]), int(counts[2] or counts[1])
        facts["threads"] = threads
        if counts[2] or (version and int(version[0]) >= _COUNTS_THREADS_SINCE):
            facts["cores"], reading.config["smt"] = cores, threads > cores
    reading.machine = {"hardware": facts, **_names(hardware, facts)}
    limits.enforce("max_text_length", len(notes.get("security", "")), place, "characters in a note")
    _read_notes(reading, notes)
    for name, component in (("os", "OS"), ("compiler", "Compiler"), ("filesystem", "File-System")):
        if component in software:
            reading.environment[name] = software[component]
    return reading


def _components(system: Element, tag: str, limits: Limits) -> dict[str, str]:
    text = child(system, tag)
    limits.enforce("max_text_length", len(text), place_of(system), f"characters in <{tag}>")
    _, *parts = _COMPONENT.split(text)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _time(stamp: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return None
    return moment if 1970 < moment.year < 2999 else None


def _memory(text: str) -> dict[str, Value]:
    sizes = [int(n or 1) * int(size) * _GIGABYTES[unit] for n, size, unit in _MODULES.findall(text)]
    return {"memory_gb": round(sum(sizes), 1)} if sizes else {}


def _names(hardware: dict[str, str], facts: dict[str, Value]) -> dict[str, str]:
    """The machine's name and CPU model.

    They leave out what a mitigation can change: the BIOS version, the clock and the threads.
    """
    processor = hardware.get("Processor", "").strip()
    if not processor:
        return {}
    name = model = cpu_name(processor)
    # A cloud hides the model, and only the clock tells its CPUs apart.
    if not re.search(r"\d", model) and (clock := re.search(r" @ [\d.]+GHz", processor)):
        name += clock[0]
    if sockets := _SOCKETS.match(processor):
        name = sockets[0] + name
    if board := squeeze(_BIOS.sub("", hardware.get("Motherboard", ""))):
        name += f" on {board}"
    # Guests of every size share a board's name.
    size = facts.get("cores", facts.get("threads"))
    if size and facts.get("virtualization", "none") != "none":
        name += f", {size}-core guest"
    return {"name": name, "cpu_model": model}


def _read_notes(reading: Reading, notes: dict[str, str]) -> None:
    config = {
        "vulnerabilities": read_security_note(notes["security"]) if "security" in notes else {},
        "microcode": notes.get("cpu-microcode"),
        "cmdline": scrub_cmdline(notes.get("kernel-parameters", "")),
    }
    reading.config |= {name: value for name, value in config.items() if value}
    if scaling := notes.get("cpu-scaling-governor"):
        governor = _GOVERNOR.search(scaling)
        reading.environment["governor"] = governor[0] if governor else scaling
        if boost := re.search(r"Boost: (Enabled|Disabled)", scaling):
            reading.environment["turbo"] = boost[1] == "Enabled"
    if pages := re.search(r"Huge Pages: (\w+)", notes.get("kernel-extra-details", "")):
        reading.environment["transparent_hugepages"] = pages[1]

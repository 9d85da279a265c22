"""The kernel's release, command line and switches, wherever they stand in host text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from spectax.formats.host.fields import Field
from spectax.formats.toolkit.reading import Reading
from spectax.model.errors import InputError
from spectax.model.secrets import cmdlines_in, is_known_parameter, scrub_cmdline
from spectax.model.state.process import STATUS_FIELDS

KNOBS = ("pti_enabled", "ibrs_enabled", "retp_enabled", "ibpb_enabled", "ssbd_enabled")

_RELEASE = r"(?P<kernel>\d+\.\d+[\w.+~-]*)"
_KERNEL = re.compile(
    rf"(?:\bLinux (?:version|(?P<host>[\w.-]+)(?= ))|^Linux"
    r"|^(?:OS )?Kernel(?: [Vv]ersion)?:(?: +Linux)?"
    rf"|/osrelease:|^(?=\d+\.\d+\.\d+\S*$)) *{_RELEASE}(?= [#(]| \w+$|$)"
)
_NOT_THIS_BOOT = re.compile(r"GRUB_CMDLINE|Unknown kernel command line")
_PLAIN_WORDS = {"ro", "rw", "quiet", "splash", "rhgb", "single", "rootwait", "nomodeset", "--"}


def read_kernel(fields: Sequence[Field], lines: Sequence[str], reading: Reading) -> None:
    facts: dict[str, Any] = {}
    for found, name, value in kernel_facts(fields, lines):
        found.is_read = True
        if facts.setdefault(name, value) != value:
            raise InputError(
                f"line {found.line}",
                f"a second {name}, {str(value)[:200]!r} after {str(facts[name])[:200]!r}; "
                "give the description of one boot only",
            )
    for name, value in facts.items():
        if name in KNOBS:
            reading.config.setdefault("knobs", {})[name] = value
        elif name in STATUS_FIELDS.values():
            reading.config.setdefault("process", {})[name] = value
        elif name == "governor":
            reading.environment[name] = value
        elif name == "host name":
            reading.machine["name"] = value
        elif name == "boot id":
            reading.boot_id = value
        else:
            reading.config[name] = value


def kernel_facts(fields: Sequence[Field], lines: Sequence[str]) -> Iterator[tuple[Field, str, Any]]:
    for found in fields:
        line = lines[found.line - 1].strip()
        if release := _KERNEL.search(line[:300]):
            yield found, "kernel", release["kernel"]
            if release["host"]:
                yield found, "host name", release["host"]
        elif not _NOT_THIS_BOOT.search(line):
            yield from ((found, "cmdline", words) for words in _cmdlines(found, line))
            yield from ((found, *fact) for fact in _file_facts(found))


def _cmdlines(found: Field, line: str) -> list[str]:
    if found.label.lower() in ("/proc/cmdline", "cmdline", "command line"):
        return [scrub_cmdline(found.value)]
    if labelled := cmdlines_in(line):
        return labelled
    words = line.split()
    is_bare = all("=" in w or w in _PLAIN_WORDS or is_known_parameter(w) for w in words)
    return [scrub_cmdline(line)] if is_bare and any(map(is_known_parameter, words)) else []


def _file_facts(found: Field) -> Iterator[tuple[str, Any]]:
    name, value = found.label.rpartition("/")[2], found.value
    if name in KNOBS and re.fullmatch("[0-9]", value):
        yield name, int(value)
    elif name in STATUS_FIELDS and value:
        yield STATUS_FIELDS[name], value
    elif found.label.endswith("smt/active") and value in ("0", "1"):
        yield "smt", value == "1"
    elif found.label.endswith("smt/control") and value in ("off", "forceoff", "notsupported"):
        yield "smt", False
    elif name.lower() in ("boot_id", "boot id") and re.fullmatch("[0-9a-f-]{32,36}", value):
        yield "boot id", value
    elif found.label.endswith("cpu0/cpufreq/scaling_governor") and value.isalpha():
        yield "governor", value
    elif name == "osrelease" and value[:1].isdigit():
        yield "kernel", value

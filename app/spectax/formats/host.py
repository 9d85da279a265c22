"""A host's description: sysfs files, lscpu, /proc files, uname or `spectax host`, alone or mixed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from spectax.formats.host_cpu import read_cpu
from spectax.formats.host_fields import fields_of
from spectax.formats.host_kernel import read_kernel
from spectax.formats.host_vulnerabilities import read_vulnerabilities
from spectax.formats.reading import Reading
from spectax.formats.security_note import read_security_note
from spectax.model.bundle import KernelSettings, Name, Scalar, Text
from spectax.model.errors import InputError
from spectax.model.limits import DEFAULT_LIMITS
from spectax.model.parsing import refusal
from spectax.model.secrets import scrub_cmdline
from spectax.model.state.requests import flag_name, flag_value
from spectax.model.state.wording import read_wording

__all__ = ["is_host_text", "read_flags", "read_host", "read_security_note"]

MAX_CHARACTERS = 4_000_000
MAX_LINES = 100_000
"""/proc/cpuinfo takes 28 lines and some 2,000 characters a CPU."""

_NOISE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufeff\ud800-\udfff]")
_JSON_START = re.compile(r'^[ \t]*(?=\{\s{0,200}+")', re.MULTILINE)
_FLAG = re.compile(r"([^\s=,;:]+)(?:\s*[=:]\s*([^\s=,;]*(?:,(?![^\s=,;]+\s*[=:])[^\s=,;]+)*))?")
_NEW_FLAG = re.compile(r",(?=no(?!smt|warn))")


class _Config(KernelSettings):
    hypervisor: KernelSettings | None = None


class _Machine(BaseModel, extra="forbid"):
    name: Name | None = None
    cpu_model: Name | None = None
    hardware: dict[Name, Scalar] | Text = Field(default_factory=dict)


class _Description(BaseModel):
    """What `spectax host` prints. A bundle has it too, among other fields."""

    machine: _Machine = Field(default_factory=_Machine)
    config: _Config = Field(default_factory=_Config)
    boot_id: Name | None = None
    environment: dict[Name, Scalar] = Field(default_factory=dict)


def read_host(text: str) -> Reading:
    """What the text says of a machine and its configuration. It has no `results`."""
    if len(text) > MAX_CHARACTERS or text.count("\n") + text.count("\r") > 2 * MAX_LINES:
        raise InputError(
            "host", f"longer than {MAX_CHARACTERS:,} characters or {MAX_LINES:,} lines"
        )
    plain = _NOISE.sub("", text).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    reading = Reading()
    plain, descriptions = _without_json(plain)
    fields = fields_of(plain)
    read_cpu(fields, reading)
    read_kernel(fields, plain.split("\n"), reading)
    if vulnerabilities := read_vulnerabilities(fields):
        reading.config["vulnerabilities"] = vulnerabilities
    # The CPU flag `pti` is news only where the kernel does not report PTI itself.
    if read_wording("meltdown", vulnerabilities.get("meltdown", "")).active:
        reading.config.pop("flags", None)
    for description in descriptions:
        _adopt(description, reading)
    if not (reading.machine or reading.config):
        raise InputError(
            "host",
            "describes no host; give the output of `spectax host`, `lscpu` or "
            "`grep . /sys/devices/system/cpu/vulnerabilities/*`",
        )
    return reading


def is_host_text(text: str) -> bool:
    """Whether the text names a CPU or a mitigation state, as no benchmark's output alone does."""
    try:
        reading = read_host(text)
    except InputError as error:
        return "one boot only" in str(error)
    telling = {"vulnerabilities", "knobs", "cmdline", "kernel"}
    return "cpu_model" in reading.machine or not telling.isdisjoint(reading.config)


def read_flags(text: str) -> dict[str, str]:
    """Flags from "pti=on,pcid=off". A value may hold commas: "mitigations=auto,nosmt"."""
    DEFAULT_LIMITS.enforce("max_text_length", len(text), "flags", "characters")
    flags: dict[str, str] = {}
    plain = _NEW_FLAG.sub(" ", re.sub(r"[{}\"']", "", text))
    if stray := _FLAG.sub("", plain).strip(" \t\r\n,;"):
        raise InputError("flags", f"a stray {stray[0]!r}; write them as pti=on,pcid=off")
    for match in _FLAG.finditer(plain):
        name = flag_name(match[1])
        if match[2] == "" or (match[2] is None and not name.startswith("no")):
            raise InputError("flags", f"{match[1]!r} has no value; write {match[1]}=on or =off")
        value = flag_value(match[2] or "on")
        if flags.setdefault(name, value) != value:
            raise InputError("flags", f"{match[1]!r} is given as {flags[name]} and as {value}")
    return flags


def _without_json(text: str) -> tuple[str, list[dict[str, Any]]]:
    """The text with `lscpu --json` as plain lscpu, and apart from it what `spectax host` printed."""
    pieces, descriptions, done = [], [], 0
    while start := _JSON_START.search(text, done):
        document, end = _decode(text, start.end())
        pieces.append(text[done : start.start()])
        lines = list(_lscpu_lines(document.get("lscpu")))
        pieces.append(
            "\n".join(lines) + "\n" * (text.count("\n", start.end(), end) - len(lines) + 1)
        )
        if "machine" in document or "config" in document:
            descriptions.append(document)
        done = end
    return "".join([*pieces, text[done:]]), descriptions


def _decode(text: str, start: int) -> tuple[dict[str, Any], int]:
    try:
        return json.JSONDecoder().raw_decode(text, start)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}", f"broken JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise InputError("host", "broken JSON: too deep, or a number too long") from None


def _lscpu_lines(entries: Any, depth: int = 0) -> Iterator[str]:
    for entry in entries if isinstance(entries, list) and depth < 3 else ():
        if isinstance(entry, dict):
            line = f"{'  ' * depth}{entry.get('field')} {entry.get('data') or ''}"
            yield _NOISE.sub("", line).replace("\n", " ")
            yield from _lscpu_lines(entry.get("children"), depth + 1)


def _adopt(document: dict[str, Any], reading: Reading) -> None:
    try:
        described = _Description.model_validate(document)
    except ValidationError as error:
        raise refusal(error.errors(include_url=False, include_input=False)) from None
    for settings in (described.config, described.config.hypervisor):
        if settings and settings.cmdline:
            settings.cmdline = scrub_cmdline(settings.cmdline)
    if None not in (reading.boot_id, described.boot_id) and reading.boot_id != described.boot_id:
        raise InputError("boot_id", "a second boot; give the description of one boot only")
    reading.machine |= described.machine.model_dump(exclude_defaults=True)
    reading.config |= described.config.model_dump(exclude_defaults=True)
    reading.environment |= described.environment
    reading.boot_id = described.boot_id or reading.boot_id

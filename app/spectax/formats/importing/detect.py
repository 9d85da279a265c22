"""Finds the reader that a text is for."""

import re

from spectax.formats.host.description import is_host_text
from spectax.formats.importing.options import ImportOptions
from spectax.formats.importing.other_forms import refuse_other_forms
from spectax.formats.readers.registry import READERS
from spectax.formats.text import clean, decode
from spectax.formats.toolkit.notices import notice
from spectax.formats.toolkit.reading import Reader
from spectax.model.bundle import Notice
from spectax.model.errors import InputError
from spectax.model.phrases import quoted

BUNDLE = "bundle"
HOST = "host"
TABLE = "csv"
_OTHER_NAMES = {"tsv": TABLE, "table": TABLE, "pts": "phoronix", "perf": "perf-stat"}
_BUNDLE = re.compile(r'"schema"\s*:')
_SENDER = re.compile(r"^(?:[a-z\d][\w.-]{0,60}+:|>(?: ?>){0,9}+)(?:[ \xa0]|$)", re.MULTILINE)
"""A host's name, as pdsh puts it before each line, or the marks of a quotation."""


def readers() -> dict[str, Reader]:
    return {reader.name: reader for reader in READERS}


def format_names() -> str:
    return ", ".join(sorted(readers()))


def chosen_format(options: ImportOptions) -> str:
    """The format that the uploader named; empty if none."""
    name = re.sub("[ _]", "-", options.format.lower())
    name = _OTHER_NAMES.get(name, name)
    if name and name != BUNDLE and name not in readers():
        raise InputError("format", f"{quoted(options.format)} is none of {format_names()}")
    return name


def output_in(text: str) -> str:
    """The cleaned text, also without a name or mark that stands before the lines of a tool."""
    text = clean(text)
    senders = _SENDER.findall(text)
    if len({each.strip() for each in senders}) != 1 or len(senders) * 2 <= text.count("\n"):
        return text
    # Some tools begin their lines with their own name, and are not recognised without it.
    bare = _SENDER.sub("", text)
    for tool in READERS:
        if tool.name != TABLE and (found := next(filter(tool.recognises, (bare, text)), None)):
            return found
    return text


def format_of(text: str, options: ImportOptions) -> str:
    """The format of `text`: a reader's name, `BUNDLE` or `HOST`."""
    if not text or text.isspace():
        raise InputError("", "the file is empty")
    if text.lstrip().startswith("{") and _is_bundle(text):
        return BUNDLE
    chosen, known = chosen_format(options), readers()
    # A tool's log or a table's title may quote `lscpu`, so a host's description comes last.
    order = [chosen, *known] if chosen in known else known
    found = next((name for name in order if known[name].recognises(text)), None)
    if not chosen and not options.columns:
        refuse_other_forms(text, found)
    if found is None and is_host_text(text):
        return HOST
    if name := chosen or found or (options.columns and TABLE):
        return name
    raise InputError(
        "",
        f"unknown format: not the output of a tool that Spectax reads ({format_names()}); "
        "name one as `format`, or give the numbers as a table",
    )


def describes_host(content: bytes) -> bool:
    """Whether a file, which may be anything at all, is a host's description."""
    try:
        return format_of(output_in(decode(content)), ImportOptions()) == HOST
    except InputError:
        return False


def _is_bundle(text: str) -> bool:
    # One that lacks its `schema` should be told so, not be taken for a host's description.
    return bool(_BUNDLE.search(text)) or ('"machine"' in text and '"samples"' in text)


def unread_tools(text: str, name: str, options: ImportOptions) -> list[Notice]:
    """Warnings that a text, detected as the format `name`, also holds other tools' output."""
    if options.format:
        return []
    later = READERS[list(readers()).index(name) + 1 :]
    return [
        notice(
            "unread-output",
            f"also holds {other.name} output; to read that, give `format={other.name}`.",
        )
        for other in later
        if other.name != TABLE and other.recognises(text)
    ]

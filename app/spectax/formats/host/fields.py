"""Host text as fields with a label and a value, however it was printed and pasted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_WRAP_INDENT = 6
"""A line this much deeper than its label carries on the value. lscpu's tree steps by 2."""
_FIELD = re.compile(r"([^:：]{1,120})[:：](.*)")
_PATH = re.compile(r"(?:/sys/|/proc/|(?<![\w/])(?=vulnerabilities/))[\w/.-]{1,200}+(?:[:=]|(?=\s))")
_SPACED = re.compile(
    r"([a-z][a-z0-9_]{1,40})[ \t=]++"
    r"(?=Not affected|Mitigation|Vulnerable|KVM:|Unknown|Processor vulnerable)"
    r"|(\w{1,20}_enabled)[ \t=]++(?=\d$)"
)
# One file's name on a line, and its content on the next: `cat FILE`, or `head FILES`.
_FILE_NAME = re.compile(r"(?:\bcat |^==> )([\w/.-]{1,200})(?: <==)?$")
_PROMPT = re.compile(r"(?:\[[^\]]{1,80}\]|\S{0,80})[$#%] ")
_COMPLAINTS = (": No such file or directory", ": Permission denied")


@dataclass(slots=True)
class Field:
    line: int
    label: str
    """Empty for a line that is no `label: value`."""
    value: str
    indent: int = 0
    paragraph: int = 0
    """The same for all fields between two empty lines or shell prompts."""
    heading: int = 0
    """The line of the heading that it stands under, in lscpu's tree layout."""
    wrapped: list[str] = field(default_factory=list)
    is_read: bool = False


def fields_of(text: str) -> list[Field]:
    fields: list[Field] = []
    heading: Field | None = None
    for number, paragraph, line in _lines(text):
        indent = len(line) - len(line.lstrip())
        last = fields[-1] if fields else None
        if last and last.label and last.value and _carries_on(last, line, indent):
            last.wrapped.append(line)
            continue
        found = Field(number, *_split(line.strip()), indent, paragraph)
        if heading and indent > heading.indent:
            found.heading = heading.line
        else:
            heading = found if found.label and not found.value else None
        fields.append(found)
    _unwrap([found for found in fields if found.wrapped])
    return fields


def _carries_on(last: Field, line: str, indent: int) -> bool:
    return indent >= last.indent + _WRAP_INDENT or line.lstrip().startswith("+ ")


def _lines(text: str) -> Iterator[tuple[int, int, str]]:
    file_name, paragraph = "", 0
    for number, line in enumerate(text.split("\n"), 1):
        line = line.rstrip()
        if not line:
            paragraph += 1
        elif named := _FILE_NAME.search(line[-250:]):
            file_name, paragraph = named[1], paragraph + 1
        elif _PROMPT.match(line) or line.endswith(_COMPLAINTS):
            file_name, paragraph = "", paragraph + 1
        else:
            # /proc/cpuinfo and the like have labels of their own.
            is_one_value = file_name and not re.search(r"info$|status$|version$|\.", file_name)
            yield number, paragraph, f"{file_name}: {line}" if is_one_value else line
            file_name = ""


def _split(line: str) -> tuple[str, str]:
    path = _PATH.search(line, 0, 400)
    # Before a path may stand a log's time or a host's name, but not a command or its complaint.
    if path and not re.search(r"\b(grep|cat|head|tail|ls)\b|=", line[: path.start()]):
        return path[0].rstrip(":="), line[path.end() :].strip()
    if spaced := _SPACED.match(line):
        return spaced[1] or spaced[2], line[spaced.end() :]
    if match := _FIELD.fullmatch(line):
        return match[1].strip(), match[2].strip()
    return "", line


def _unwrap(fields: list[Field]) -> None:
    """Join the values that lscpu wrapped. A space at the column's edge shows as a shorter line."""
    if not fields:
        return
    column = min(len(line) - len(line.lstrip()) for found in fields for line in found.wrapped)
    width = max(len(found.value) for found in fields)
    for found in fields:
        # Phoronix starts a line with each " + " of its note.
        rest = (line[column:] for line in found.wrapped)
        pieces = [found.value, *(f" {piece}" if piece[:2] == "+ " else piece for piece in rest)]
        joined = "".join(piece if len(piece) >= width else f"{piece} " for piece in pieces)
        found.value = " ".join(joined.split())

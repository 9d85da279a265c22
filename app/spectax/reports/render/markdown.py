"""A document as Markdown for a ticket."""

import re

from spectax.model.phrases import plain
from spectax.reports.documents.blocks import Document, Table, words_of
from spectax.reports.render.text import passages

_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_START = re.compile(r"^(\d*)([-+]|(?<=\d)[.)])(?= |$|-)")
# Trackers link addresses and notify names even when they are escaped; a word joiner stops that.
_LIVE = re.compile(r"(?<=@)(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)|(?<=#)(?=\d)", re.IGNORECASE)


def unlinked(text: str) -> str:
    """`text` on one line, with nothing that a tracker would turn into a link or a mention."""
    return _LIVE.sub("\u2060", plain(text))


def escaped(text: str) -> str:
    """`text` as Markdown that shows it and does nothing else."""
    text = _MARKUP.sub(r"\\\g<0>", unlinked(text))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _LIST_START.sub(r"\1\\\2", text)


def markdown(document: Document, link: str | None = None) -> str:
    parts = [f"## {escaped(document.heading)}"]
    if headline := document.headline:
        parts.append(f"**{escaped(headline.sentence)}**")
        parts.append(_list([caveat.text for caveat in headline.caveats]))
    parts += map(escaped, document.context)
    for title, content in passages(document.blocks, "The CSV has all."):
        parts.append(title and f"### {escaped(title)}")
        parts.append(_table(content) if isinstance(content, Table) else _list(content))
    parts += [escaped(document.credit), f"<{link}>" if link else ""]
    return "\n\n".join(filter(None, parts)) + "\n"


def _list(lines: list[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def _table(table: Table) -> str:
    rule = "|".join("--:" if column.is_numeric else "---" for column in table.columns)
    texts = [[column.title for column in table.columns]]
    texts += [[words_of(cell) for cell in row.cells] for row in table.rows]
    head, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in texts)
    return "\n".join([head, f"|{rule}|", *rows])

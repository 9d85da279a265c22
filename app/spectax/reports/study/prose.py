"""A study's Markdown as HTML that runs nothing and fetches nothing."""

from collections.abc import Sequence
from html import escape
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from spectax.reports.study.widths import width_needed

_SCHEMES = ("", "http", "https", "mailto")
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])

# Markdown can repeat without end: a reference at each use, a heading in each cell of its column,
# and empty cells in each short row. So a text may only grow in step with its length.
_BLOCK_TOKENS_A_CHARACTER = 3
_ATTRIBUTE_CHARACTERS_A_CHARACTER = 30
_SPARE_CHARACTERS = 200
TOO_LARGE = "This text is shown as it was typed, as its tables or links would grow too large."


class _TooLargeError(Exception):
    pass


class _BoundedTokens(list[Token]):
    """Stops the parser as soon as it has made too many."""

    def __init__(self, most: int) -> None:
        self._most = most

    def append(self, token: Token) -> None:
        if len(self) >= self._most:
            raise _TooLargeError
        super().append(token)


def prose_html(text: str) -> str:
    try:
        return str(_PARSER.render(text))
    except _TooLargeError:
        return f'<p class="note caution">{TOO_LARGE}</p>\n<pre>{escape(text)}</pre>\n'


def _bound_blocks(state: StateCore) -> None:
    state.tokens = _BoundedTokens(_BLOCK_TOKENS_A_CHARACTER * (len(state.src) + _SPARE_CHARACTERS))


def _bound_attributes(state: StateCore) -> None:
    tokens = (one for token in state.tokens for one in (token, *(token.children or ())))
    size = sum(len(str(value)) for token in tokens for value in token.attrs.values())
    if size > _ATTRIBUTE_CHARACTERS_A_CHARACTER * (len(state.src) + _SPARE_CHARACTERS):
        raise _TooLargeError


def _may_link(address: str) -> bool:
    try:
        return urlsplit(address).scheme in _SCHEMES
    except ValueError:
        return False


def _image(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """An image becomes a link to it, as loading it would tell its server who is reading."""
    address = str(tokens[index].attrGet("src"))
    return f'<a href="{escape(address)}">{escape(tokens[index].content or address)}</a>'


def _heading(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """The study's title is the page's only `h1`."""
    token = tokens[index]
    tag = "h2" if token.tag == "h1" else token.tag
    return f"<{tag}>" if token.type == "heading_open" else f"</{tag}>\n"


def _make_tables_fold(state: StateCore) -> None:
    """Give each table the width that it needs, and label each cell with its column's heading."""
    rows: list[list[str]] = []
    for token in state.tokens:
        if token.type == "table_open":
            table, rows = token, []
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "td_open" and (heading := rows[0][len(rows[-1])]):
            token.attrSet("data-label", heading)
        elif token.type == "inline" and rows:
            rows[-1].append("".join(child.content for child in token.children or ()))
        elif token.type == "table_close":
            table.meta["needs"], rows = width_needed(rows[0], rows[1:]), []


def _table(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    needs = tokens[index].meta["needs"]
    return f'<div class="fitted" style="--needs:{needs}"><table class="pairs">\n'


_PARSER.core.ruler.before("block", "bound_blocks", _bound_blocks)
_PARSER.core.ruler.push("make_tables_fold", _make_tables_fold)
_PARSER.core.ruler.push("bound_attributes", _bound_attributes)
_PARSER.validateLink = _may_link  # type: ignore[method-assign, assignment]
_PARSER.add_render_rule("image", _image)
_PARSER.add_render_rule("heading_open", _heading)
_PARSER.add_render_rule("heading_close", _heading)
_PARSER.add_render_rule("table_open", _table)
_PARSER.add_render_rule("table_close", lambda *_: "</table></div>\n")

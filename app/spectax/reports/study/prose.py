"""A study's Markdown as HTML that runs nothing and fetches nothing."""

from collections.abc import Sequence
from html import escape
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from spectax.reports.study.widths import width_needed

_SCHEMES = ("", "http", "https", "mailto")
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def prose_html(text: str) -> str:
    return str(_PARSER.render(text))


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


def _table(_renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """Opens a table that can fold, for which each of its cells is labelled with its heading."""
    rows: list[list[str]] = []
    while tokens[index].type != "table_close":
        token = tokens[index]
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "td_open" and (heading := rows[0][len(rows[-1])]):
            token.attrSet("data-label", heading)
        elif token.type == "inline":
            rows[-1].append("".join(child.content for child in token.children or ()))
        index += 1
    needs = width_needed(rows[0], rows[1:])
    return f'<div class="fitted" style="--needs:{needs}"><table class="pairs">\n'


_PARSER.validateLink = _may_link  # type: ignore[method-assign, assignment]
_PARSER.add_render_rule("image", _image)
_PARSER.add_render_rule("heading_open", _heading)
_PARSER.add_render_rule("heading_close", _heading)
_PARSER.add_render_rule("table_open", _table)
_PARSER.add_render_rule("table_close", lambda *_: "</table></div>\n")

"""A study, ready to be read: its title, and its prose and exhibits in order."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from spectax.reports.documents.blocks import Document
from spectax.reports.render.markdown import escaped, markdown

GONE = "An admin took down the chart that stood here."


class Prose(NamedTuple):
    text: str
    """Markdown."""


class Exhibit(NamedTuple):
    """A frozen view in a study. It has no `document` once its chart was taken down."""

    document: Document | None
    link: str | None = None


class Article(NamedTuple):
    title: str
    parts: Sequence[Prose | Exhibit]
    about: Sequence[str] = ()
    """Sentences on the study as a whole, such as when it was published."""
    link: str | None = None
    newer_link: str | None = None


class NumberedExhibit(NamedTuple):
    number: int
    document: Document
    link: str | None


def numbered(parts: Iterable[Prose | Exhibit]) -> list[Prose | NumberedExhibit]:
    found: list[Prose | NumberedExhibit] = []
    numbers = count(1)
    for part in parts:
        if isinstance(part, Prose):
            found.append(part)
        elif part.document is None:
            found.append(Prose(f"*Figure {next(numbers)}. {GONE}*"))
        else:
            found.append(NumberedExhibit(next(numbers), part.document, part.link))
    return found


def article_markdown(article: Article) -> str:
    """The prose as it was written, and each exhibit as its own Markdown file has it."""
    blocks = [f"# {escaped(article.title)}", escaped(" ".join(article.about))]
    if article.newer_link:
        blocks.append(f"**There is a newer version:** <{article.newer_link}>")
    for part in article.parts:
        if isinstance(part, Prose):
            blocks.append(part.text.strip())
        elif part.document is None:
            blocks.append(f"*{GONE}*")
        else:
            blocks.append(markdown(part.document, part.link).strip())
    if article.link:
        blocks.append(f"<{article.link}>")
    return "\n\n".join(filter(None, blocks)) + "\n"

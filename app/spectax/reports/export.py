"""A document as a file."""

from spectax.model.phrases import count
from spectax.reports.documents.blocks import Document, Figure, Fold, Section, unfolded
from spectax.reports.render.image import Picture, image
from spectax.reports.render.markdown import markdown
from spectax.reports.render.png import png
from spectax.reports.text.caveats import PROVISIONAL, WARNING, Headline

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "md": "text/markdown; charset=utf-8",
    "svg": "image/svg+xml",
    "png": "image/png",
}


def render(document: Document, format: str, link: str | None = None) -> bytes:
    """`format` is a key of `MEDIA_TYPES`. `link` is where the view can be found."""
    if format == "csv":
        return document.csv().encode()
    if format == "md":
        return markdown(document, link).encode()
    svg = image(_picture(document, link))
    return png(svg) if format == "png" else svg.encode()


def _picture(document: Document, link: str | None) -> Picture:
    """What a page has in sight, without its tables. The charts tell what is provisional."""
    blocks = [*unfolded(document.blocks)]
    charts = [block.chart for block in blocks if isinstance(block, Figure) and block.in_image]
    footer = [block.brief for block in blocks if isinstance(block, Fold | Section) and block.brief]
    headline = document.headline or Headline(document.title)
    marks = [caveat.mark for caveat in headline.caveats if caveat.mark]
    if warnings := marks.count(WARNING):
        footer.append(f"The full view has {count(warnings, 'further warning')}.")
    return Picture(
        title=headline.sentence,
        subtitle=document.heading,
        marks=[mark for mark in dict.fromkeys(marks) if mark not in (PROVISIONAL, WARNING)],
        charts=charts,
        footer=[*document.context, *footer, document.credit, link or ""],
    )

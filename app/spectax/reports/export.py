"""A document as a file."""

from spectax.reports.documents.base import Document
from spectax.reports.render.image import Picture, image
from spectax.reports.render.markdown import markdown
from spectax.reports.render.png import png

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
        return markdown(document.frame(), document.body(), link).encode()
    frame, charts = document.picture()
    remarks = [line for section in (frame.exposure, *frame.remarks) for line in section.lines[:5]]
    footer = [*frame.context, *remarks, frame.credit, link or ""]
    svg = image(
        Picture(frame.headline.sentence, frame.title, frame.headline.caveats, charts, footer)
    )
    return png(svg) if format == "png" else svg.encode()

"""`spectax compare -o study.html`: the draft of a study, as one file."""

from spectax.analysis.comparison.types import Comparison
from spectax.analysis.tradeoffs import tradeoffs_of
from spectax.cli.remote import Fetched
from spectax.reports.display import Display
from spectax.reports.documents.base import Document
from spectax.reports.documents.costs import CostsDocument
from spectax.reports.documents.exposure import ExposureDocument
from spectax.reports.study.article import Article, Exhibit, Prose
from spectax.reports.study.draft import ViewKind, draft_of
from spectax.reports.study.html import article_html
from spectax.views.comparison import ComparisonView
from spectax.views.files import filtered_document
from spectax.views.toolkit.filters import applied


def study_html(found: Fetched, display: Display) -> str:
    return article_html(_article(found, display))


def _article(found: Fetched, display: Display) -> Article:
    comparison, shown = found.result, found.document(display)
    if not isinstance(comparison, Comparison):
        return Article(shown.frame().title, [Exhibit(shown)], link=found.link)
    values = found.filter_values()

    def filtered(document: Document) -> Document:
        return filtered_document(document, ComparisonView, values)

    documents: dict[ViewKind, Document] = {
        "compare": shown,
        "exposure": filtered(
            ExposureDocument(found.tradeoffs or tradeoffs_of(comparison), display)
        ),
    }
    if found.costs:
        documents["costs"] = filtered(CostsDocument(found.costs, display))
    filters = dict(applied(ComparisonView.query_type, values))
    draft = draft_of(comparison, found.costs, found.capacity(), filters, display.values)
    parts = [part if isinstance(part, Prose) else Exhibit(documents[part]) for part in draft.parts]
    return Article(draft.title, parts, link=found.link)

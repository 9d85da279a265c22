"""A view's document as it travels: with what the page around it would have said."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spectax.model.phrases import count, listed
from spectax.reports.documents.base import Document, Frame, Picture, Section, TextTable
from spectax.reports.render.spreadsheet import with_rows
from spectax.store.permalinks import Standing
from spectax.views.base import SharedView, Snapshot
from spectax.views.registry import SHARED_VIEWS
from spectax.views.toolkit.filters import Applied, FilterValues, applied

MOST_WITHDRAWN = 10


class Remark(NamedTuple):
    kind: str
    """The `kind` of its row in a CSV."""
    sentence: str


def live_document(view: SharedView) -> Document:
    return filtered_document(view.document(), type(view), view.filter_values())


def filtered_document(
    document: Document, view_type: type[SharedView], values: FilterValues
) -> Document:
    return _Remarked(document, _warnings(applied(view_type.query_type, values)))


def frozen_document(snapshot: Snapshot, standing: Standing) -> Document:
    remarks = [Remark("title", snapshot.view.title)] if snapshot.view.title else []
    remarks.append(Remark("frozen", f"{frozen_text(standing)}. These numbers never change."))
    if standing.withdrawn:
        ids = listed(standing.withdrawn_ids, MOST_WITHDRAWN)
        which = f" ({ids})" if ids else ""
        sentence = f"{withdrawn_text(standing)}{which}, {still_counts_text(standing)}."
        remarks.append(Remark("warning", sentence))
    return _Remarked(snapshot.document(), [*remarks, *_warnings(frozen_filters(snapshot))])


def title_of(snapshot: Snapshot) -> str:
    """What to call a permalink in a list."""
    return snapshot.view.title or snapshot.document().frame().title


def frozen_filters(snapshot: Snapshot) -> list[Applied]:
    return applied(SHARED_VIEWS[snapshot.view.kind].query_type, snapshot.view.filters)


def frozen_text(standing: Standing) -> str:
    return f"Frozen on {standing.frozen_at:%Y-%m-%d %H:%M} UTC"


def withdrawn_text(standing: Standing) -> str:
    verb = "was" if standing.withdrawn == 1 else "were"
    return f"{standing.withdrawn:,} of its runs {verb} withdrawn since"


def still_counts_text(standing: Standing) -> str:
    day = f"{standing.withdrawn_at:%Y-%m-%d}"
    if standing.withdrawn == 1:
        return f"on {day}, and still counts here"
    return f"the last on {day}, and still count here"


def newer_text(standing: Standing) -> str:
    rest = "exists, and is" if standing.newer_runs == 1 else "exist, and are"
    return f"{count(standing.newer_runs, 'newer run')} {rest} not counted here."


def _warnings(filters: Sequence[Applied]) -> list[Remark]:
    return [Remark("warning", one.sentence) for one in filters]


@dataclass
class _Remarked(Document):
    """A document with remarks under its headline, and at the end of its CSV."""

    document: Document
    remarks: Sequence[Remark]

    def frame(self) -> Frame:
        return self._remarked(self.document.frame())

    def body(self) -> Sequence[Section | TextTable]:
        return self.document.body()

    def picture(self) -> Picture:
        picture = self.document.picture()
        return picture._replace(frame=self._remarked(picture.frame))

    def csv(self) -> str:
        rows = [{"kind": remark.kind, "note": remark.sentence} for remark in self.remarks]
        return with_rows(self.document.csv(), rows)

    def _remarked(self, frame: Frame) -> Frame:
        sentences = [remark.sentence for remark in self.remarks]
        return frame._replace(context=[*frame.context, *sentences])

"""Links that change one part of the view and keep the rest."""

import re
from collections.abc import Iterable
from typing import Self
from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request

from spectax.reports.documents.blocks import Link
from spectax.reports.render.html import outside_only
from spectax.views.base import View
from spectax.views.registry import VIEWS
from spectax.views.toolkit.compare_query import CompareQuery
from spectax.web.site import site_of

Argument = str | int | Iterable[str] | None

ORIGIN = "from"
"""On the page of a run or a machine, the argument that holds the view that led there."""


class Address:
    """The address of a page. Paths are given without the site's prefix."""

    def __init__(self, prefix: str, path: str, query: str, anchor: str = "") -> None:
        self.prefix, self.path = prefix, path
        self.anchor = f"#{anchor}" if re.fullmatch(r"[\w.-]+", anchor) else ""
        self._pairs = parse_qsl(query)
        self._query = urlencode(self._pairs)

    @classmethod
    def of(cls, request: Request) -> Self:
        return cls(site_of(request).prefix, request.scope["path"], request.url.query)

    @property
    def here(self) -> str:
        """Without the prefix, to come back to after signing in."""
        return _joined(self.path, self.query())

    @property
    def comparison(self) -> "Address | None":
        """The view of a comparison that the user is in: this page, or the one that led here."""
        if _is_of_comparison(self.path):
            return self
        origins = self.values(ORIGIN)
        return self.comparison_at(origins[-1]) if origins else None

    def comparison_at(self, target: str) -> "Address | None":
        """Read a path with its query and anchor. Anything but a view of a comparison gives None."""
        rest, _, anchor = target.partition("#")
        path, _, query = rest.partition("?")
        return Address(self.prefix, path, query, anchor) if _is_of_comparison(path) else None

    def way_back(self, anchor: str = "", origin: str | None = None) -> str:
        """The query for a link to a run or a machine, whose page then leads back to this view.

        `anchor` is the place to come back to. `origin` stands in for this view.
        """
        view = self.comparison_at(origin) if origin else self.comparison
        if view is None:
            return ""
        return f"?{urlencode({ORIGIN: view.here + (anchor or view.anchor)})}"

    def values(self, name: str) -> list[str]:
        return [value for given, value in self._pairs if given == name]

    def without(self, *names: str) -> list[tuple[str, str]]:
        """What a form must carry along in hidden fields, when it sets `names` itself."""
        return [pair for pair in self._pairs if pair[0] not in names]

    def only(self, *names: str) -> str:
        """A query with its `?` that has just these arguments, or nothing."""
        return _joined("", urlencode([pair for pair in self._pairs if pair[0] in names]))

    def query(self, **changes: Argument) -> str:
        return urlencode(self.without(*changes) + _pairs(changes))

    def link(self, path: str | None = None, /, **changes: Argument) -> str:
        """This view, on `path` if given. An argument that is None is taken out."""
        pairs = self.without(*changes) + _pairs(changes)
        if path and path.startswith("/api/"):
            # The API refuses the arguments that only a page, or another view, takes.
            for view in (view for view in VIEWS if _fits(view.api_path, path)):
                pairs = [pair for pair in pairs if pair[0] in view.query_type.model_fields]
        # Most links of a page keep its whole query, which is encoded only once.
        query = self._query if pairs == self._pairs else urlencode(pairs)
        return _joined(self.prefix + (path or self.path), query)

    def fresh(self, path: str, /, **arguments: Argument) -> str:
        """Another view altogether."""
        return _joined(self.prefix + path, urlencode(_pairs(arguments)))

    def href(self, link: Link) -> str:
        """Where a document's link leads from this page."""
        anchor = link.anchor and f"#{link.anchor}"
        if outside_only(link) or not (link.path or link.arguments):
            return link.path + anchor
        if link.view == "remembered":
            return self.prefix + link.path + self.way_back(anchor)
        if link.view == "dropped":
            return self.fresh(link.path, **link.arguments) + anchor
        return self.link(link.path, **link.arguments) + anchor


def view_at(path: str) -> type[View] | None:
    """The kind of view whose page has this path."""
    return next((view for view in VIEWS if _fits(view.path, path)), None)


def _fits(route: str, path: str) -> bool:
    return re.fullmatch(re.sub(r"\{\w+\}", lambda _: r"\w[\w.-]*", route), path) is not None


def _is_of_comparison(path: str) -> bool:
    view = view_at(path)
    return view is not None and issubclass(view.query_type, CompareQuery)


def _pairs(arguments: dict[str, Argument]) -> list[tuple[str, str]]:
    return [
        (name, str(value))
        for name, given in arguments.items()
        for value in ([given] if isinstance(given, str | int) else given or ())
        if value != ""
    ]


def _joined(path: str, query: str) -> str:
    return f"{path}?{query}" if query else path

"""Links that change one part of the view and keep the rest."""

import re
from collections.abc import Iterable
from urllib.parse import urlencode

from starlette.requests import Request

from spectax.views.base import View
from spectax.views.registry import VIEWS
from spectax.views.toolkit.menus import WHOLE_MENU
from spectax.web.site import site_of

Argument = str | int | Iterable[str] | None


class Address:
    """The address of the page in hand. Paths are given without the site's prefix."""

    def __init__(self, request: Request) -> None:
        self.prefix = site_of(request).prefix
        self.path: str = request.scope["path"]
        self.whole_menu = request.query_params.get(WHOLE_MENU)
        """The menu that lists all its choices. It is no part of the view, so no link keeps it."""
        self._pairs = [
            (name, value)
            for name, value in request.query_params.multi_items()
            if value and name != WHOLE_MENU
        ]

    @property
    def here(self) -> str:
        """Without the prefix, to come back to after signing in."""
        return _joined(self.path, self.query())

    def values(self, name: str) -> list[str]:
        return [value for given, value in self._pairs if given == name]

    def without(self, *names: str) -> list[tuple[str, str]]:
        """What a form must carry along in hidden fields, when it sets `names` itself."""
        return [pair for pair in self._pairs if pair[0] not in names]

    def query(self, **changes: Argument) -> str:
        return urlencode(self.without(*changes) + _pairs(changes))

    def link(self, path: str | None = None, /, **changes: Argument) -> str:
        """This view, on `path` if given. An argument that is None is taken out."""
        return _joined(self.prefix + (path or self.path), self.query(**changes))

    def fresh(self, path: str, /, **arguments: Argument) -> str:
        """Another view altogether."""
        return _joined(self.prefix + path, urlencode(_pairs(arguments)))


def view_at(path: str) -> type[View] | None:
    """The kind of view whose page has this path."""
    for view in VIEWS:
        if re.fullmatch(re.sub(r"\{\w+\}", lambda _: r"\w[\w.-]*", view.path), path):
            return view
    return None


def _pairs(arguments: dict[str, Argument]) -> list[tuple[str, str]]:
    return [
        (name, str(value))
        for name, given in arguments.items()
        for value in ([given] if isinstance(given, str | int) else given or ())
        if value != ""
    ]


def _joined(path: str, query: str) -> str:
    return f"{path}?{query}" if query else path

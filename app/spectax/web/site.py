"""What a route needs besides its request, and the addresses that it gives out."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.requests import Request

from spectax.store.db.connection import Database
from spectax.views.toolkit.arguments import Arguments
from spectax.views.toolkit.summaries import Summaries
from spectax.web.http.disk_space import DiskSpace
from spectax.web.settings import Settings


@dataclass
class Site:
    settings: Settings
    database: Database
    summaries: Summaries
    disk_space: DiskSpace = field(default_factory=DiskSpace)

    @property
    def prefix(self) -> str:
        """The path under which a proxy serves the site, such as "/spectax", or nothing."""
        return urlsplit(self.settings.public_url or "").path


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def arguments_of(request: Request) -> Arguments:
    return Arguments(request.url.query, request.path_params)


def local_url(request: Request, path: str) -> str:
    return site_of(request).prefix + path


def public_url(request: Request, path: str = "") -> str:
    """A whole address, for a link that leaves the site."""
    base = site_of(request).settings.public_url or f"{request.url.scheme}://{request.url.netloc}"
    return base + path

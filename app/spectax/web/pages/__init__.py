"""The pages, rendered on the server."""

from spectax.web.api import permalinks, views
from spectax.web.pages import comparison, fleet, frozen, records, session, tools
from spectax.web.pages.assets import mount_assets
from spectax.web.pages.errors import error_page

__all__ = ["API_ROUTERS", "PAGE_ROUTERS", "error_page", "mount_assets"]

API_ROUTERS = [views.router, permalinks.router]
PAGE_ROUTERS = [page.router for page in (comparison, fleet, frozen, records, session, tools)]

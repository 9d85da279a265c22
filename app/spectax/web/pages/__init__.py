"""The pages, rendered on the server."""

from spectax.web.pages import records, samples, session, studies, tools, views
from spectax.web.pages.assets import mount_assets
from spectax.web.pages.errors import error_page

__all__ = ["PAGE_ROUTERS", "error_page", "mount_assets"]

PAGE_ROUTERS = [page.router for page in (records, samples, session, studies, tools, views)]

"""A shared link, opened for the first time on a phone with a slow line."""

from functools import partial
from typing import NamedTuple

from playwright.sync_api import Browser

from bench.contenders import Spectax, running_spectax
from bench.figures import heading, interleave, show, show_target
from spectax.examples.simulated import postgres_study
from tests.support.browser import NARROW, chromium, watched_page
from tests.support.postgres import Postgres

SLOW_LINE = {
    "offline": False,
    "latency": 150,
    "downloadThroughput": 1_600_000 / 8,
    "uploadThroughput": 750_000 / 8,
}
# A chart is whole once its caption follows it, and has been painted by the frame after that.
WATCH = """
window.shift = 0;
new PerformanceObserver((found) => found.getEntries().forEach(({ value }) => (shift += value)))
  .observe({ type: "layout-shift", buffered: true });
requestAnimationFrame(function look() {
  if (!document.querySelector(".chart:has(.marks) + figcaption")) requestAnimationFrame(look);
  else requestAnimationFrame(() => (window.painted = performance.now()));
});
"""


class Visit(NamedTuple):
    """The time is in milliseconds from the first request."""

    chart: float
    shift: float


def measure_phone(postgres: Postgres, rounds: int) -> None:
    heading("A shared link, cold, at 390 px, 1.6 Mbit/s and 150 ms")
    with running_spectax(postgres.new_database()) as spectax, chromium() as browser:
        visits = {
            name: partial(_visit, browser, spectax.server.url, path)
            for name, path in _share(spectax).items()
        }
        interleave(1, visits)
        found = interleave(rounds, visits)
    for name, ones in found.items():
        show_target(f"{name}: its first chart", [one.chart for one in ones], "ms", most=2000)
        show(f"{name}: layout shift while it loads", [one.shift for one in ones], "")


def _share(spectax: Spectax) -> dict[str, str]:
    """Give the paths of the PostgreSQL example's permalink, and of the study drafted from it."""
    spectax.upload(postgres_study())
    query = {"query": f"machine={spectax.receipts[0]['machine_id']}"}
    with spectax.server.client() as client:
        permalink = client.post("/api/v1/permalinks", json=query).json()
        draft = client.post("/api/v1/studies/draft", json=query).json()
        study = client.post("/api/v1/studies", json=draft).json()
    return {"a permalink": f"/c/{permalink['slug']}", "a study": f"/s/{study['slug']}"}


def _visit(browser: Browser, url: str, path: str) -> Visit:
    """Each visit has a browser profile of its own, so nothing is cached."""
    with watched_page(browser, url, viewport=NARROW, has_touch=True, is_mobile=True) as page:
        session = page.context.new_cdp_session(page)
        session.send("Network.enable")
        session.send("Network.emulateNetworkConditions", SLOW_LINE)
        page.add_init_script(WATCH)
        page.goto(path)
        page.evaluate("document.fonts.ready.then(() => new Promise(requestAnimationFrame))")
        page.locator("[data-chart]").first.scroll_into_view_if_needed()
        return Visit(chart=page.evaluate("painted"), shift=page.evaluate("shift"))

"""The Chromium on PATH, and pages that notice anything that a page must never do."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

# Generous, as the machine may be busy; nothing waits this long unless it fails.
PATIENCE_MS = 90_000
WIDE, NARROW = {"width": 1280, "height": 900}, {"width": 390, "height": 800}
TEST_ROWS = "[id^=workload-] tbody tr"
"""The rows of a comparison's single tests."""
HIDDEN_CONTENT = Path(__file__).with_name("hidden_content.js").read_text()
_OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


@contextmanager
def chromium():
    program = os.environ.get("SPECTAX_TEST_CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or name it in SPECTAX_TEST_CHROMIUM"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        yield browser
        browser.close()


@contextmanager
def watched_page(browser, base_url, refusals=(), **options):
    """Fails on a console error, or on a request that leaves `base_url`.

    `refusals` are the statuses that the test provokes, which Chromium logs as errors.
    """
    context = browser.new_context(**{"base_url": f"{base_url}/", "viewport": WIDE, **options})
    context.set_default_timeout(PATIENCE_MS)
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    faults, page = [], context.new_page()

    def on_message(message):
        provoked = any(f"status of {status}" in message.text for status in refusals)
        if message.type == "error" and not provoked:
            faults.append(f"{page.url}: {message.text}")

    def on_request(request):
        if not request.url.startswith((f"{base_url}/", "data:")):
            faults.append(f"{page.url} asked for {request.url}")

    page.on("console", on_message)
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
    page.on("request", on_request)
    try:
        yield page
    finally:
        context.close()
    assert not faults, "\n".join(faults)


def follow(page, link):
    """Click a link, and wait until the next page's scripts have run."""
    with page.expect_event("load"):
        page.get_by_role("link", name=link).first.click()


def drawn(page, workload=None):
    """A workload's first chart, or the page's."""
    chart = page.locator(f'[data-chart="{workload}"]' if workload else "[data-chart]").first
    chart.scroll_into_view_if_needed()
    expect(chart.locator(".marks:visible")).to_be_attached()
    return chart


def explored(chart):
    """Press a chart's Explore, and give Plotly's drawing once it shows."""
    chart.locator("..").get_by_role("button", name="Explore").click()
    expect(chart.locator(".exploring")).to_be_visible()
    return chart.locator(".plot")


def serious_findings(page):
    page.wait_for_load_state()
    violations = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    return [
        (found["id"], [node["html"][:200] for node in found["nodes"][:3]])
        for found in violations
        if found["impact"] in ("serious", "critical")
    ]


def hidden_content(page):
    """What scrolls sideways, is clipped or spills from its box, with every section opened."""
    page.evaluate("document.fonts.ready")
    return page.evaluate(HIDDEN_CONTENT)


def section(page, heading):
    return page.locator("section", has=page.get_by_role("heading", name=heading, level=2))


def cells(rows):
    """The text of each cell in some table rows, once there is a row."""
    expect(rows.first).to_be_attached()
    rows.page.wait_for_load_state()
    text = "cell => cell.textContent.replace(/\\s+/g, ' ').trim()"
    return rows.evaluate_all(f"rows => rows.map(row => [...row.cells].map({text}))")


def press_share(page, button="Share"):
    """The permalink that the page shows."""
    page.wait_for_load_state()
    page.get_by_role("button", name=button).click()
    expect(page.locator("#shared [role=status]")).to_contain_text("Link copied")
    return page.locator("#permalink").input_value()

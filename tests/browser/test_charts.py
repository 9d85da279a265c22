"""Charts on a slow line, without scripts, under a finger and under a mouse."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import NARROW, WIDE, drawn, hidden_content, watched_page
from tests.support.crowds import WORST, upload_crowd
from tests.support.pages import share

PLOTLY = "**/plotly.min.js"
SAMPLES = re.compile(r"/compare/samples/\w+\?.*values=slowdown")
PLACES = """() => [...document.querySelectorAll('.chart, .words text, footer')]
  .map((one) => one.getBoundingClientRect().toJSON())"""
COUNT_SHIFTS = """() => {
  window.shifts = 0;
  new PerformanceObserver((found) => { shifts += found.getEntries().length; })
    .observe({ type: 'layout-shift' });
}"""
TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module")
def live(api):
    return f"{upload_crowd(api)}&values=slowdown"


@pytest.fixture(scope="module")
def permalink(api, live):
    return share(api, live.partition("?")[2])


@pytest.fixture(scope="module")
def study(api, permalink):
    sent = {"title": "Crowded", "sections": [{"permalink": permalink}]}
    return f"/s/{api.post('/api/v1/studies', json=sent).json()['slug']}"


@pytest.mark.parametrize("viewport", [NARROW, WIDE], ids=["phone", "desk"])
def test_a_chart_shows_before_plotly_which_moves_nothing(browser, server, permalink, viewport):
    with watched_page(browser, server.url, viewport=viewport) as page:
        held = []
        page.route(PLOTLY, lambda route: held.append(route))
        chart = page.locator("[data-chart]").first
        with page.expect_request(PLOTLY):
            page.goto(permalink)
            chart.scroll_into_view_if_needed()
        assert page.evaluate("document.fonts.status") == "loaded"
        expect(chart.locator(".marks:visible")).to_have_count(1)
        page.evaluate(TWO_FRAMES)
        before = page.evaluate(PLACES)
        page.evaluate(COUNT_SHIFTS)

        held[0].continue_()
        expect(chart.locator(".plot:visible .point").first).to_be_attached()
        expect(chart.locator(".marks:visible")).to_have_count(0)
        page.evaluate(TWO_FRAMES)
        assert (page.evaluate(PLACES), page.evaluate("shifts")) == (before, 0)
        assert page.locator(".modebar-btn, [data-chart=syscall] .plot").count() == 0


def test_the_chart_stays_if_plotly_fails(browser, server, permalink):
    with watched_page(browser, server.url, refusals=[503]) as page:
        page.route(PLOTLY, lambda route: route.fulfill(status=503))
        chart = page.locator("[data-chart]").first
        with page.expect_response(PLOTLY):
            page.goto(permalink)
            chart.scroll_into_view_if_needed()
        page.evaluate(TWO_FRAMES)
        expect(chart.locator(".marks:visible")).to_have_count(1)


def test_a_phone_without_scripts_shows_whole_charts(browser, server, api, permalink, study):
    options = {"viewport": NARROW, "java_script_enabled": False, "color_scheme": "dark"}
    with watched_page(browser, server.url, **options) as page:
        for show in (
            lambda: page.goto(permalink),
            lambda: page.goto(study),
            lambda: page.set_content(api.get(f"{study}.html").text),
        ):
            show()
            worst = page.locator(".words:visible text", has_text=WORST)
            assert worst.count() == 3
            assert worst.first.bounding_box()["height"] >= 12
            expect(worst.first).to_have_css("fill", "rgb(230, 235, 240)")
            assert hidden_content(page) == []


def test_the_summary_ranks_many_configurations_as_bars(page, live):
    page.goto(live)
    rows = page.locator(".barred tbody tr")
    expect(rows.first).to_contain_text(WORST)
    bars = rows.locator("td:nth-of-type(1) .lone-bar rect")
    widths = bars.evaluate_all("bars => bars.map((bar) => bar.getBoundingClientRect().width)")
    assert len(set(widths)) == 14 and widths == sorted(widths, reverse=True)


def middle_of_a_row(page):
    """A point on a cell of the heat map, far from its test's name, once Plotly has drawn it."""
    chart = page.locator("[data-kind=heatmap]")
    row = chart.get_by_role("link").first
    row.evaluate("row => row.scrollIntoView({block: 'center'})")
    expect(chart.locator(".taken-over:visible")).to_be_attached()
    box = row.bounding_box()
    return {"x": box["x"] + box["width"] * 0.8, "y": box["y"] + box["height"] * 0.7}


def test_a_swipe_scrolls_and_a_tap_opens(browser, server, live):
    with watched_page(browser, server.url, viewport=NARROW, has_touch=True, is_mobile=True) as page:
        page.goto(live)
        start, scrolled = middle_of_a_row(page), page.evaluate("scrollY")
        session = page.context.new_cdp_session(page)

        def touch(kind, *points):
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [*points]})

        touch("touchStart", start)
        for step in range(20, 201, 20):
            touch("touchMove", start | {"y": start["y"] - step})
        # A finger that rests before it lifts leaves the page still.
        page.wait_for_timeout(200)
        touch("touchEnd")
        page.wait_for_timeout(300)
        assert page.url.endswith(live) and page.evaluate("scrollY") > scrolled + 100

        page.touchscreen.tap(**middle_of_a_row(page))
        expect(page).to_have_url(SAMPLES)


def test_a_mouse_points_opens_tabs_and_opens(page, live):
    page.goto(live)
    point = middle_of_a_row(page)
    page.mouse.move(**point)
    expect(page.locator(".hovertext")).to_contain_text("pgbench script 0")

    for click in ({"modifiers": ["ControlOrMeta"]}, {"button": "middle"}):
        with page.context.expect_page() as opened:
            page.locator("[data-kind=heatmap]").get_by_role("link").first.click(**click)
        expect(opened.value).to_have_url(SAMPLES)
        opened.value.close()
    page.mouse.click(**point, button="right")
    page.wait_for_timeout(200)
    assert page.url.endswith(live) and len(page.context.pages) == 1

    page.mouse.click(**point)
    expect(page).to_have_url(SAMPLES)
    expect(drawn(page)).to_contain_text("boot 1, run 1")

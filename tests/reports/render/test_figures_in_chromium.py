import json
from base64 import b64encode
from importlib.resources import files

import pytest

from spectax.analysis.comparison.build import compare
from spectax.reports.charts.comparison import charts
from spectax.reports.charts.fleet import fleet_charts
from spectax.reports.display import Display
from spectax.reports.render.arranging import layouts
from spectax.reports.render.inline import Opens, marks_svg, words_svg
from spectax.reports.render.layout import NARROW, WIDE
from spectax.reports.render.plotly import figure
from tests.reports.cases import (
    HOSTILE,
    crowd,
    fleet_of,
    hostile_machine,
    pti,
    runs,
    sides,
    study,
)
from tests.support.browser import chromium
from tests.support.records import boots

SHOW = """([drawing, width, height]) => {
  document.body.innerHTML = `<div class="chart" style="width: ${width}px">
    <div class="layout" style="height: ${height}px"><div class="plot"></div>${drawing}</div></div>`;
}"""
PLOT = """(text) => {
  const { data, layout } = JSON.parse(text), plot = document.querySelector('.plot');
  return Plotly.newPlot(plot, data, layout, {displayModeBar: false}).then(() => null);
}"""
BOXES = """(selector) => [...document.querySelectorAll(selector)]
  .map((one) => ({text: one.textContent, ...one.getBoundingClientRect().toJSON()}))"""


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        page = browser.new_page()
        page.set_content('<!doctype html><body style="margin: 0">')
        page.add_style_tag(path=str(files("spectax") / "static" / "charts.css"))
        roboto = (files("font_roboto") / "files" / "Roboto-Regular.ttf").read_bytes()
        source = f"url(data:font/ttf;base64,{b64encode(roboto).decode()})"
        face = f"@font-face {{ font-family: Spectax; font-weight: 400 700; src: {source} }}"
        page.add_style_tag(content=face)
        page.evaluate("document.fonts.load('12px Spectax')")
        page.add_script_tag(path=str(files("plotly") / "package_data" / "plotly.min.js"))
        yield page


def show(page, layout, width=NARROW, plotted=True):
    drawing = marks_svg(layout) + words_svg(layout, Opens("#"))
    page.evaluate(SHOW, [drawing, width, layout.height])
    if plotted:
        page.evaluate(PLOT, json.dumps(figure(layout)))


@pytest.mark.parametrize("label", HOSTILE)
def test_a_label_shows_as_typed(page, label):
    comparison = compare(hostile_machine(label))
    for view in (Display(values="absolute"), Display(chart="heatmap")):
        for chart in charts(comparison, view):
            show(page, layouts(chart)[0], plotted=False)
            assert page.locator("a:not([href^='#']), img").count() == 0
            assert label[:4] in page.locator(".words").text_content()
    layout = layouts(charts(comparison)[0])[0]
    show(page, layout)
    hover = "(ypx) => Plotly.Fx.hover(document.querySelector('.plot'), {xpx: 20, ypx})"
    page.evaluate(hover, layout.lanes[0][-1])
    assert label.replace(" ", "") in page.text_content(".hovertext").replace(" ", "")
    assert page.locator(".plot a, img").count() == 0


def test_a_result_with_no_interval_has_no_whisker(page):
    for comparison, whiskers in ((pti(9, 8), 1), (compare(sides(boots([[9]]), boots([[8]]))), 0)):
        show(page, layouts(charts(comparison)[0])[0])
        assert page.locator("path.xerror").count() == whiskers
        assert page.locator(".whisker").count() == whiskers * 3


@pytest.mark.parametrize(
    ("kind", "ours", "plotlys"),
    [
        ("bars", ".marks rect", ".barlayer .trace:not(:last-child) .point path"),
        ("heatmap", ".marks rect", ".barlayer .trace:first-child .point path"),
        ("curve", ".marks svg[y] > :is(polygon, [r='3.6'])", ".scatterlayer :has(.js-line) .point"),
    ],
)
def test_plotly_puts_each_mark_where_the_server_did(page, kind, ours, plotlys):
    def middles(selector):
        boxes = page.evaluate(BOXES, selector)
        return [n for b in boxes for n in (b["x"] + b["width"] / 2, b["y"] + b["height"] / 2)]

    comparison = study("shop") if kind == "curve" else crowd()
    chart = next(one for one in charts(comparison, Display(chart=kind)) if one.kind == kind)
    show(page, layouts(chart)[0], width=340)
    assert len(middles(ours)) >= 20
    assert middles(plotlys) == pytest.approx(middles(ours), abs=1.5)


@pytest.mark.parametrize("values", ["relative", "slowdown", "absolute"])
def test_no_text_overlaps_or_is_cut_at_a_layouts_least_width(page, values):
    view = Display(values=values)
    subjects = (study("postgres"), study("shop"), crowd(), compare(hostile_machine("W" * 190)))
    found = [chart for comparison in subjects for chart in charts(comparison, view)]
    found += fleet_charts(fleet_of(sides(runs(100), runs(3), name="db-" * 60)), view)
    for chart in found:
        for layout, width in zip(layouts(chart), (NARROW, WIDE), strict=False):
            show(page, layout, width, plotted=False)
            boxes = page.evaluate(BOXES, ".words text")
            for n, box in enumerate(boxes):
                assert box["left"] >= -1 and box["right"] <= width + 1, box
                assert box["top"] >= -1 and box["bottom"] <= layout.height, box
                for other in boxes[:n]:
                    across = min(box["right"], other["right"]) - max(box["left"], other["left"])
                    down = min(box["bottom"], other["bottom"]) - max(box["top"], other["top"])
                    assert across <= 0 or down <= 2, (box["text"], other["text"])

"""Every writer gives every kind of view the same figures."""

import csv
import io
import re
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup

from spectax.reports.render.terminal import terminal
from spectax.views.registry import SHARED_VIEWS, snapshot_of
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload
from tests.support.pages import share

SPEEDS = {("oltp", "reads"): 0.81, ("oltp", "writes"): 0.64, ("redis", "GET"): 0.935}
FIGURES = {
    "compare": {0.81, 0.64, 0.72, 0.935},
    "costs": {0.72, 0.935},
    "exposure": {0.72, 0.935},
    "history": {0.72, 0.935},
    "across": {0.72},
}
"""Those of the tests, and their geometric means."""
WITH_INTERVAL = re.compile(r"([+\d.]+%)[\s|]+([+\d.]+ to [+\d.]+%)")


@pytest.fixture
def query(client):
    for boot, drift in enumerate((0.99, 1, 1.01)):
        for state in (PTI_OFF, PTI_ON):
            results = [
                result([100 * drift * (speed if state is PTI_ON else 1)], workload=slug, test=test)
                for (slug, test), speed in SPEEDS.items()
            ]
            more = {"boot_id": f"{boot}{state}", "started_at": f"2024-01-01T0{boot}:00:00Z"}
            reply = upload(client, bundle(state=state, results=results, **more))
    return f"machine={reply['machine_id']}"


def test_every_kind_of_view_is_held_to_it():
    assert {view.kind for view in SHARED_VIEWS.values()} == FIGURES.keys()


@pytest.mark.parametrize("values", ["relative", "slowdown"])
@pytest.mark.parametrize("kind", FIGURES)
def test_page_permalink_markdown_csv_terminal_and_images_agree(client, query, kind, values):
    view, query = SHARED_VIEWS[kind], f"{query}&values={values}"
    page, file = (path.format(slug="oltp") for path in (view.path, view.file_path))
    link = share(client, query + "&workload=oltp" * (kind == "across"), view=kind)
    columns = ["relative", "low", "high"]
    if values == "slowdown":
        columns = ["slowdown", "slowdown_low", "slowdown_high"]
    sign = "+" * (values == "slowdown")

    def of_csv(text):
        rows = [row for row in csv.DictReader(io.StringIO(text)) if row["low"]]
        assert {round(float(row["relative"]), 3) for row in rows} == FIGURES[kind]
        points = [[f"{float(row[name]) * 100:{sign}.1f}" for name in columns] for row in rows]
        return {(f"{figure}%", f"{low} to {high}%") for figure, low, high in points}

    expected = of_csv(client.get(f"{file}.csv?{query}").text)
    assert of_csv(client.get(f"{link}.csv").text) == expected
    figures = {figure for figure, _ in expected}

    snapshot = snapshot_of(client.get(f"{link}.json").json())
    texts = [client.get(one).text for one in (f"{file}.md?{query}", f"{link}.md")]
    texts.append(terminal(snapshot.document()))
    for address in (f"{page}?{query}", link):
        html = BeautifulSoup(client.get(address).text, "html.parser")
        texts.append(" ".join(table.get_text(" ") for table in html.select("table")))
    for text in texts:
        assert set(WITH_INTERVAL.findall(text)) == expected

    # A history by date is a curve, whose points carry no figure. By kernel it has bars.
    by_kernel = "&by=kernel" * (kind == "history")
    link = share(client, query + by_kernel, view=kind) if by_kernel else link
    for address in (f"{file}.svg?{query}{by_kernel}", f"{link}.svg"):
        words = {
            text.strip() for text in ElementTree.fromstring(client.get(address).text).itertext()
        }
        assert {one for one in words if re.fullmatch(r"\+?\d+\.\d%", one)} >= figures

"""Whatever form a comparison takes, it has the same numbers, and its labels stay text."""

import csv
import io
import re
import subprocess
from xml.etree import ElementTree

from playwright.sync_api import expect

from spectax.examples.simulated import SHOP_MACHINE
from tests.support.browser import cells, drawn, press_share
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload
from tests.support.server import SPECTAX, clean_environment

IMAGE, LINK, FORMULA = "<img src=x onerror=alert(1)>", "<a href='/x'>'&amp;</a>", "=1+1"


def test_page_json_csv_markdown_and_terminal_give_the_same_numbers(page, api, studies):
    page.goto(studies[SHOP_MACHINE])
    on_page = cells(page.locator("tr[data-test]:not([data-test=overall])"))
    link = press_share(page)
    [candidate] = api.get(studies[SHOP_MACHINE].replace("/compare", "/api/v1/compare")).json()[
        "candidates"
    ]
    fields = ("relative", "low", "high")
    exact = sorted([test[name] for name in fields] for test in candidate["tests"])
    written = sorted((f"{r:.1%}", f"{low * 100:.1f} to {high:.1%}") for r, low, high in exact)
    assert len(exact) == 11
    assert sorted((row[1], row[2]) for row in on_page) == written
    assert api.get(f"{link}.json").json()["candidates"] == [candidate]

    rows = [r for r in csv.DictReader(io.StringIO(api.get(f"{link}.csv").text)) if r["test"]]
    assert sorted([float(row[name]) for name in fields] for row in rows) == exact

    command, wide = [*SPECTAX, "compare", studies[SHOP_MACHINE]], clean_environment(COLUMNS="200")
    terminal = subprocess.run(command, capture_output=True, text=True, check=True, env=wide).stdout
    for text in (api.get(f"{link}.md").text, terminal):
        lines = "\n".join(line for line in text.splitlines() if "Overall" not in line)
        assert sorted(re.findall(r"([\d.]+%)[ |]+([\d.]+ to [\d.]+%)", lines)) == written


def test_labels_stay_text(page, api):
    for state, label, mean in ((PTI_OFF, FORMULA, 9), (PTI_ON, LINK, 8), ({}, IMAGE, 7)):
        names = (IMAGE, LINK)
        tests = [result([mean, mean + 1], test=n, params={n: n}, workload="markup") for n in names]
        more = {"results": tests, "source": IMAGE, "boot_id": IMAGE}
        stored = upload(api, bundle(name=IMAGE, state=state, label=label, **more))
    page.goto(stored["compare_url"])
    samples = page.locator("tr[data-test] a").first.get_attribute("href")
    link = press_share(page)
    charted = (f"{stored['compare_url']}&chart=heatmap", link, samples, "workloads/markup")
    others = [stored["compare_url"].replace("?", f"/{view}?") for view in ("costs", "exposure")]
    for address in (*charted, *others, stored["url"], stored["machine_url"], f"?q={IMAGE}"):
        page.goto(address)
        if address in charted:
            expect(drawn(page)).to_contain_text("<img")
        expect(page.locator("main")).to_contain_text(IMAGE)
        assert page.locator("main img, a[href='/x'], .plot a").count() == 0

    image = ElementTree.fromstring(api.get(f"{link}.svg").text)
    assert not {node.tag.rpartition("}")[2] for node in image.iter()} & {"img", "a", "script"}
    assert IMAGE in "".join(image.itertext())
    assert not re.search(r"(?<!\\)<(img|a) ", api.get(f"{link}.md").text)
    row = next(csv.DictReader(io.StringIO(api.get(f"{link}.csv").text)))
    assert (row["baseline"], row["machine"]) == (f"'{FORMULA}", IMAGE)

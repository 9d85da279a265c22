"""Whatever form a comparison takes, its labels stay text."""

import csv
import io
import re
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.support.browser import TEST_ROWS, drawn, press_share
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload

IMAGE, LINK, FORMULA = "<img src=x onerror=alert(1)>", "<a href='/x'>'&amp;</a>", "=1+1"


def test_labels_stay_text(page, api):
    for state, label, mean in ((PTI_OFF, FORMULA, 9), (PTI_ON, LINK, 8), ({}, IMAGE, 7)):
        names = (IMAGE, LINK)
        tests = [result([mean, mean + 1], test=n, params={n: n}, workload="markup") for n in names]
        more = {"results": tests, "source": IMAGE, "boot_id": IMAGE}
        stored = upload(api, bundle(name=IMAGE, state=state, label=label, **more))
    page.goto(stored["compare_url"])
    samples = page.locator(f"{TEST_ROWS} a").first.get_attribute("href")
    link = press_share(page)
    charted = (f"{stored['compare_url']}&chart=heatmap", link, samples, "workloads/markup")
    others = [stored["compare_url"].replace("?", f"/{view}?") for view in ("costs", "exposure")]
    for address in (*charted, *others, stored["url"], stored["machine_url"], f"?q={IMAGE}"):
        page.goto(address)
        if address in charted:
            expect(drawn(page).locator("..")).to_contain_text("<img")
        expect(page.locator("main")).to_contain_text(IMAGE)
        assert page.locator("main img, a[href='/x'], .plot a").count() == 0

    image = ElementTree.fromstring(api.get(f"{link}.svg").text)
    assert not {node.tag.rpartition("}")[2] for node in image.iter()} & {"img", "a", "script"}
    assert IMAGE in "".join(image.itertext())
    assert not re.search(r"(?<!\\)<(img|a) ", api.get(f"{link}.md").text)
    row = next(csv.DictReader(io.StringIO(api.get(f"{link}.csv").text)))
    assert (row["baseline"], row["machine"]) == (f"'{FORMULA}", IMAGE)

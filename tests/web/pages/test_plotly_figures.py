"""Plotly's figure of a chart, at its page's own address."""

import plotly.io
import pytest
from pytest import approx

from tests.support.bundles import PTI_OFF, PTI_ON, bundle, upload
from tests.support.pages import Page, share


def test_live_views_permalinks_and_studies_give_figures_that_a_notebook_opens(
    client, query, tmp_path
):
    link = share(client, query)
    sent = {"title": "A study", "sections": [{"permalink": link}]}
    study = f"/s/{client.post('/api/v1/studies', json=sent).json()['slug']}"
    candidate = client.get(f"/api/v1/compare?{query}").json()["candidates"][0]
    for address in (f"/compare?{query}", link, study):
        page = Page(client.get(address))
        first = page.attributes("data-figure")[0]
        assert first in page.attributes("href")
        (tmp_path / "figure.json").write_bytes(client.get(first).content)
        bars = plotly.io.read_json(tmp_path / "figure.json").data[0]
        assert bars.base + bars.x[0] == approx(candidate["workloads"][0]["relative"] * 100)
    assert "data-figure" not in client.get(f"{study}.html").text


def test_a_public_charts_figures_name_no_machine(client, pair):
    name = client.get("/api/v1/overview").json()["rows"][0]["machine"]["name"]
    for public in (False, True):
        link = share(client, "workload=oltp", view="across", public=public)
        assert (name in str(Page(client.get(link)).figures(client))) != public


@pytest.mark.parametrize("number", ["0", "99", "x"])
def test_a_chart_that_the_page_lacks_is_not_found(client, query, number):
    assert client.get(f"/compare?{query}&plotly={number}").status_code == 404


def test_a_public_chart_keeps_each_hosts_ratio_but_not_its_name(client):
    for n in range(3):
        for state, mean in ((PTI_OFF, 100), (PTI_ON, 90 - n)):
            sent = bundle([mean, mean], state=state, boot_id=f"{n} {mean}")
            sent["machine"]["host"] = f"secret-{n}"
            machine = upload(client, sent)["machine_id"]
    link = share(client, f"machine={machine}", public=True)
    snapshot = client.get(f"{link}.json")
    ratios = snapshot.json()["candidates"][0]["workloads"][0]["host_ratios"]
    assert sorted(ratios.values()) == approx([0.88, 0.89, 0.9])
    figures = Page(client.get(link)).figures(client)
    assert figures[-1]["data"][0]["x"] == approx([-11, -12, -11, -10])
    assert "secret" not in snapshot.text + str(figures)


def test_a_stranger_on_a_private_server_gets_only_a_public_charts_figure(connect, query):
    admin, stranger = connect("admin", private=True), connect(None, private=True)
    pages = [f"/compare?{query}&", *(f"{share(admin, query, public=p)}?" for p in (False, True))]
    replies = [stranger.get(f"{page}plotly=1", follow_redirects=False) for page in pages]
    assert [reply.is_success for reply in replies] == [False, False, True]

"""The bar of controls, as a browser without JavaScript sends it."""

from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from bs4 import BeautifulSoup

from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload, upload_pair


@pytest.fixture
def address(client):
    """Thirty tests of OLTP, which are too many for boxes, and one of OLAP."""
    for state, mean in ((PTI_OFF, 100), (PTI_ON, 90)):
        results = [result([mean, mean + 1], test=f"t{n}", params={"odd": n % 2}) for n in range(30)]
        results.append(result([mean, mean + 1], workload="olap", test="query", params={}))
        reply = upload(client, bundle(state=state, results=results))
    return f"/compare?machine={reply['machine_id']}"


def form_of(client, address):
    return BeautifulSoup(client.get(address).text, "html.parser").select_one("form#controls")


def apply(client, address, **changes):
    """The address that Apply leads to, with the fields in `changes` given these values."""
    form = form_of(client, address)
    fields = [
        (one["name"], one.get("value", ""))
        for one in form.select("input:not([type=checkbox]), input[checked]")
    ]
    fields += [(one.parent["name"], one["value"]) for one in form.select("option[selected]")]
    assert changes.keys() <= {one["name"] for one in form.select("[name]")}
    fields = [(name, value) for name, value in fields if value and name not in changes]
    return f"{form['action']}?{urlencode([*fields, *changes.items()], doseq=True)}"


def arguments(address):
    return parse_qs(urlsplit(address).query)


def shown(client, address):
    [candidate] = client.get(f"/api/v1{address}").json()["candidates"]
    return {test["test"] for test in candidate["tests"]}


@pytest.mark.parametrize("view", ["", "/costs", "/exposure", "/history"])
def test_apply_keeps_every_argument_of_the_view(client, address, view):
    more = "test=t7&test=nonesuch&hide_param=odd=0&exclude_test=t9&workload=oltp&campaign=c"
    more += "&since=2001-01-01&latest=2&threshold=5&values=slowdown&exclude_host=h&threat=guests"
    for given in (address, f"{address}&{more}"):
        given = given.replace("?", f"{view}?")
        assert arguments(apply(client, given)) == arguments(given)


def test_a_short_list_has_boxes_and_a_long_one_is_typed_into(client, address):
    form = form_of(client, address)
    assert [one["value"] for one in form.select("input[name=workload]")] == ["oltp", "olap"]
    assert len(form.select("#all-test option")) == 31
    assert shown(client, apply(client, address, workload="olap")) == {"query"}
    hiding = apply(client, address, hide_test="t3")
    assert shown(client, address) - shown(client, hiding) == {"t3"}
    assert [one["value"] for one in form_of(client, hiding).select("[checked]")] == ["t3"]


def test_a_new_baseline_keeps_the_chosen_configurations(client, pair):
    upload(client, bundle(state=PTI_ON, label="again"))
    off, on = (side[0]["config_id"] for side in pair)
    swapped = apply(client, f"/compare?baseline={off}&config={on}", baseline=on)
    [candidate] = client.get(f"/api/v1{swapped}").json()["candidates"]
    assert candidate["config"]["id"] == off


def test_one_machine_of_many_is_hidden_by_its_name(client):
    for name in "abc":
        upload_pair(client, name, boots=1)
    hiding = apply(client, "/workloads/oltp?group=kernel", hide_machine="b")
    assert arguments(hiding) == {"group": ["kernel"], "hide_machine": ["b"]}
    rows = client.get(f"/api/v1{hiding}").json()["rows"]
    assert {row["machine"]["name"] for row in rows} == {"a", "c"}


def test_a_parameter_that_a_test_has_only_at_times_is_a_choice(client):
    for state in (PTI_OFF, PTI_ON):
        results = [result(params={"clients": 4, **more}) for more in ({}, {"mode": "prepared"})]
        results.append(result(test="other", params={"size": 1, "clients": 8}))
        reply = upload(client, bundle(state=state, results=results))
    form = form_of(client, f"/compare?machine={reply['machine_id']}")
    offered = [one["value"] for one in form.select("input[name=param], datalist option")]
    assert {one for one in offered if "=" in one} == {"mode=prepared", "clients=4", "clients=8"}


def test_by_effect_orders_the_hosts_to_add(client):
    for state, means in ((PTI_OFF, (100, 100, 100)), (PTI_ON, (90, 70, 80))):
        results = [result([m, m], workload=slug) for slug, m in zip("abc", means, strict=True)]
        reply = upload(client, bundle(state=state, results=results))
    query = f"machine={reply['machine_id']}&hosts=40&peak=70&sort=effect"
    page = BeautifulSoup(client.get(f"/compare?{query}").text, "html.parser")
    assert [row.text.strip()[0] for row in page.select("#capacity tbody tr")] == [*"bca"]

"""Filter menus, as a browser without JavaScript sends them."""

from urllib.parse import parse_qs, urlsplit

import pytest

from spectax.views import across
from spectax.views.toolkit import menus
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload, upload_pair
from tests.support.pages import Page, share

TESTS = ["a", "b", "c", "d", "e"]


@pytest.fixture
def address(client):
    """Five tests of OLTP at two numbers of clients and two scales, and one of OLAP with none."""
    for state, mean in ((PTI_OFF, 100), (PTI_ON, 90)):
        samples = [mean, mean + 1]
        results = [
            result(samples, test=name, params={"clients": clients, "scale": scale})
            for name in TESTS
            for clients, scale in ((1, 10), (16, 100))
        ]
        results.append(result(samples, workload="olap", test="query", params={}))
        reply = upload(client, bundle(state=state, results=results))
    return f"/compare?machine={reply['machine_id']}"


@pytest.fixture
def short_menus(monkeypatch):
    monkeypatch.setattr(menus, "MOST_CHOICES", 3)
    monkeypatch.setattr(across, "MOST_CHOICES", 3)


def boxes(page, name):
    """Whether each of a menu's boxes is ticked, by its value."""
    inputs = [found for tag, found in page.tags if found.get("type") == "checkbox"]
    return {one.get("value", "on"): "checked" in one for one in inputs if one["name"] == name}


def send(client, address, **ticks):
    """Press Apply, with the menus in `ticks` ticked like that and the others left alone."""
    page, fields, is_inside = Page(client.get(address)), {}, False
    for tag, found in page.tags:
        if tag == "form":
            is_inside = found.get("id") == "results"
        elif is_inside and tag == "input" and (found["type"] == "hidden" or "checked" in found):
            fields.setdefault(found["name"], []).append(found.get("value", "on"))
    [action] = [found["action"] for tag, found in page.tags if tag == "form" and "id" in found]
    return client.post(action, data=fields | ticks, follow_redirects=False)


def apply(client, address, **ticks):
    reply = send(client, address, **ticks)
    assert reply.status_code == 303, reply.text
    assert reply.headers["location"].endswith("#results")
    return reply.headers["location"].removesuffix("#results")


def filters(address):
    return {k: v for k, v in parse_qs(urlsplit(address).query).items() if k != "machine"}


def shown(client, address):
    [candidate] = client.get(f"/api/v1{address}").json()["candidates"]
    return sorted({test["test"] for test in candidate["tests"]})


def test_what_is_shown_is_ticked_and_all_ticked_is_no_filter(client, address):
    page = Page(client.get(address))
    assert boxes(page, "workload") == {"oltp": True, "olap": True}
    assert all(boxes(page, "test").values())
    assert not any(boxes(page, "exclude_test").values())
    assert apply(client, address) == address

    narrowed = apply(client, f"{address}&values=slowdown", workload=["olap"])
    assert filters(narrowed) == {"values": ["slowdown"], "workload": ["olap"]}
    assert boxes(Page(client.get(narrowed)), "workload") == {"oltp": False, "olap": True}
    assert filters(apply(client, narrowed, workload=["oltp", "olap"])) == {"values": ["slowdown"]}


def test_an_address_names_the_fewer_of_the_tests_shown_and_hidden(client, address):
    hiding = apply(client, address, test=["b", "c", "d", "e", "query"])
    assert filters(hiding) == {"hide_test": ["a"]}
    assert shown(client, hiding) == ["b", "c", "d", "e", "query"]
    frozen = Page(client.get(share(client, urlsplit(hiding).query)))
    assert "A filter hides the tests named “a”." in frozen.text
    assert '"a"' not in client.get(hiding.replace("?", "/samples.csv?")).text
    assert filters(apply(client, hiding, test=["c"])) == {"test": ["c"]}


def test_unticking_a_parameter_keeps_the_tests_that_lack_it(client, address):
    hiding = apply(client, address, param=["clients=16", "scale=10", "scale=100"])
    assert filters(hiding) == {"hide_param": ["clients=1"]}
    assert shown(client, hiding) == [*TESTS, "query"]

    only = apply(client, address, param=["clients=16"])
    assert filters(only) == {"param": ["clients=16"]}
    ticks = boxes(Page(client.get(only)), "param")
    assert [value for value, is_ticked in ticks.items() if not is_ticked] == ["clients=1"]
    assert apply(client, only) == only


def test_apply_keeps_what_a_long_menu_did_not_list(client, address, short_menus):
    page = Page(client.get(address))
    assert list(boxes(page, "test")) == ["a", "b", "c"]
    assert "This lists 3 of 6. List all" in page.text
    assert apply(client, address) == address
    assert shown(client, apply(client, address, test=["c"])) == ["c", "d", "e", "query"]
    assert shown(client, apply(client, address, test=["c"], rest_of_test=[])) == ["c"]
    assert shown(client, apply(client, f"{address}&test=e", test=["a", "e"])) == ["a", "e"]

    whole = f"{address}&menu=test"
    assert f"{whole}#results" in page.addresses()
    assert filters(apply(client, whole, test=TESTS)) == {"hide_test": ["query"]}


def test_a_long_menu_of_workloads_never_drops_a_change(client, address, monkeypatch):
    monkeypatch.setattr(menus, "MOST_CHOICES", 1)
    chosen = f"{address}&workload=olap"
    assert boxes(Page(client.get(chosen)), "workload") == {"oltp": False, "olap": True}
    assert filters(apply(client, chosen, workload=["oltp"])) == {"workload": ["oltp"]}

    more = [result([1, 2], workload=name) for name in ("x", "y")]
    for state in (PTI_OFF, PTI_ON):
        upload(client, bundle(state=state, results=more))
    monkeypatch.setattr(menus, "MOST_CHOICES", 2)
    only = apply(client, address, workload=["oltp"], rest_of_workload=[])
    assert filters(only) == {"workload": ["oltp"]}
    assert "too many to hide just a few" in send(client, address, workload=["oltp"]).text


def test_nothing_ticked_is_refused_in_words(client, address):
    assert "Workloads: nothing is ticked" in Page(send(client, address, workload=[]), 422).text


def test_apply_leads_only_to_a_view_and_to_no_overlong_address(client):
    assert client.post("/apply//example.invalid", follow_redirects=False).status_code == 404
    assert client.post("/apply/compare", data={"listed": "{}"}).status_code == 422
    reply = client.post("/apply/compare", data={"exclude_test": ["x" * 100] * 100})
    assert "the limit is 7,000" in Page(reply, 422).text


def test_a_sign_in_that_interrupts_apply_comes_back_to_the_view(client, connect, address):
    page = Page(connect(None, private=True).post(f"/apply{address}"), 401)
    [target] = [found["value"] for _, found in page.tags if found.get("name") == "next"]
    assert client.get(target, follow_redirects=False).headers["location"] == address


def test_one_machine_of_many_is_hidden_by_its_name(client, short_menus):
    for name in TESTS:
        upload_pair(client, name, boots=1)

    def machines(address):
        return sorted(
            row["machine"]["name"] for row in client.get(f"/api/v1{address}").json()["rows"]
        )

    assert "This lists 3 of 5." in Page(client.get("/workloads/oltp")).text
    hiding = apply(client, "/workloads/oltp", machine=["a", "c"])
    assert (hiding, machines(hiding)) == ("/workloads/oltp?hide_machine=b", ["a", "c", "d", "e"])
    assert apply(client, hiding, machine=["a", "b", "c"]) == "/workloads/oltp"
    last = apply(client, "/workloads/oltp?menu=machine", machine=TESTS[:-1])
    assert machines(last) == TESTS[:-1]
    assert machines(apply(client, last, machine=["b", "c"])) == ["b", "c", "d"]

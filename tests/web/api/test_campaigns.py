import io
import json
import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from spectax.store.backup.export import export
from spectax.store.backup.restore import restore
from spectax.store.tokens import revoke_token
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, upload
from tests.support.history import ok

PATH = "/api/v1/campaigns/c-1"
STATES = {"stock": PTI_ON, "off": PTI_OFF}
VALUES = {"stock": [90, 93, 88, 91, 20], "off": [100] * 5}


def report(**fields):
    return {
        "machine": "db-01",
        "cpu_model": "Intel Xeon E5-2620 v4",
        "state": "running",
        "round": 1,
        "rounds": 6,
        "boots": ["stock", "off"],
        "next_report_seconds": 3600,
        **fields,
    }


def boot(client, label, number, campaign="c-1"):
    value = VALUES[label][number - 1]
    document = bundle(
        [value, value + number / 1000],
        state=STATES[label],
        label=label,
        boot_id=f"{campaign} {label} {number}",
        campaign={"id": campaign, "round": number},
    )
    return upload(client, document)


def rounds(client, last):
    return [boot(client, label, number) for number in range(1, last + 1) for label in STATES]


def grid(campaign):
    return {c["label"]: [one["round"] for one in c["rounds"]] for c in campaign["configs"]}


def test_overdue_campaigns_come_first_and_a_page_has_the_rest(client, monkeypatch):
    for number in range(9):
        patience = 60 if number == 0 else 3600
        ok(client.put(f"/api/v1/campaigns/c-{number}", json=report(next_report_seconds=patience)))
    later = datetime.now(UTC) + timedelta(minutes=5)
    monkeypatch.setattr("spectax.views.campaign.datetime", SimpleNamespace(now=lambda _: later))
    overview, every = (
        re.findall(r'href="/campaigns/(c-\d)"', client.get(path).text)
        for path in ("/", "/campaigns")
    )
    assert (overview[0], len(overview), every[0], len(every)) == ("c-0", 8, "c-0", 9)


def test_a_report_before_any_run_has_a_page_that_the_overview_links_to(client):
    reply = ok(client.put(PATH, json=report(boot="off", reason="<b>password=hunter2")))
    assert reply == ok(client.get(PATH))
    assert (reply["state"], reply["overdue"], reply["rounds_needed"]) == ("running", False, None)
    assert (grid(reply), reply["comparison"]) == ({"stock": [], "off": []}, None)
    page = client.get(reply["url"]).text
    assert "round 1 of 6, off" in page
    assert "&lt;b&gt;" in page and "hunter2" not in page
    assert "/campaigns/c-1" in client.get("/").text
    client.put(PATH, json=report(state="finished"))
    assert "/campaigns/c-1" not in client.get("/").text


def test_a_silent_host_is_overdue_unless_it_has_ended(client):
    assert ok(client.put(PATH, json=report(next_report_seconds=0)))["overdue"]
    assert "The host is overdue" in client.get("/campaigns/c-1").text
    assert "overdue" in client.get("/").text
    assert not ok(client.put(PATH, json=report(next_report_seconds=0, state="stopped")))["overdue"]


def test_runs_without_a_report_have_a_page_with_only_their_comparison(client):
    first, *_ = rounds(client, 3)
    boot(client, "off", 4)
    for label in STATES:
        boot(client, label, 5, campaign="other")
    campaign = ok(client.get(PATH))
    assert (campaign["state"], grid(campaign)) == (None, {"stock": [1, 2, 3], "off": [1, 2, 3, 4]})
    (test,) = campaign["comparison"]["candidates"][0]["tests"]
    assert (test["paired_by"], test["side"]["boots"], test["verdict"]) == ("rounds", 3, "slower")
    filtered = ok(client.get(f"/api/v1/compare?machine={first['machine_id']}&campaign=C-1"))
    assert filtered["candidates"][0]["tests"] == [test]
    assert "costs OLTP" in client.get(campaign["url"]).text
    for page in (first["machine_url"], first["url"]):
        assert "/campaigns/c-1" in client.get(page).text
    listed = ok(client.get(f"/api/v1/campaigns?machine={first['machine_id']}"))["items"]
    assert [one["id"] for one in listed] == ["other", "c-1"]


def test_the_total_is_fixed_once_the_fourth_round_is_stored(connect):
    client = connect()

    def needed(**fields):
        body = report(**{"precision": 2, "max_rounds": 30, "round": 4, **fields})
        return ok(client.put(PATH, json=body))["rounds_needed"]

    first, *_ = rounds(client, 3)
    assert needed() is needed(round=5) is None
    boot(client, "stock", 4)
    assert needed() is None
    assert needed(round=5) == 30  # Round 4 stays incomplete, and three rounds say less.
    boot(client, "off", 4)
    assert needed() == 14
    assert (needed(max_rounds=12), needed(precision=None)) == (12, None)
    connect("admin").patch(f"/api/v1/configs/{first['config_id']}", json={"label": "renamed"})
    assert needed(boots=["stock", "off", "bad"], left_out=[{"label": "bad", "reason": "x"}]) == 14
    for label in STATES:
        boot(client, label, 5)
    assert needed(round=6) == ok(client.get(PATH))["rounds_needed"] == 14


def test_a_pools_campaigns_are_told_apart_by_host_except_in_public(client):
    for host in ("Oak-1", "oak-2"):
        client.put(f"/api/v1/campaigns/{host}-c", json=report())
        for label, state in STATES.items():
            document = bundle([VALUES[label][0]], state=state, label=f"{label} as on oak-1")
            document["machine"]["host"] = host
            run = upload(client, {**document, "campaign": {"id": f"{host}-c", "round": 1}})
    overview = client.get("/").text
    assert "db-01, Oak-1" in overview and "db-01, oak-2" in overview
    share = {"query": f"machine={run['machine_id']}", "public": True}
    url = ok(client.post("/api/v1/permalinks", json=share))["url"]
    assert "oak" not in client.get(f"{url}.json").text.lower()


def test_who_may_report_and_read(connect, database):
    owner, other = connect(name="owner"), connect()
    assert connect(None).put(PATH, json=report()).status_code == 401
    assert connect("read").put(PATH, json=report()).status_code == 403
    ok(owner.put(PATH, json=report()))
    assert other.put(PATH, json=report()).status_code == 403
    assert owner.delete(PATH).status_code == 403
    revoke_token(database, "owner")
    ok(other.put(PATH, json=report()))
    for path in (PATH, "/api/v1/campaigns", "/campaigns/c-1"):
        assert connect(None, private=True).get(path, follow_redirects=False).status_code != 200
        assert connect("read", private=True).get(path).status_code == 200
    assert connect("admin").delete(PATH).status_code == 204
    assert other.get(PATH).status_code == 404


@pytest.mark.parametrize("first_sign", ["report", "run"])
def test_no_other_token_takes_a_campaign_over(connect, first_sign):
    host, other = connect(), connect()
    ok(host.put(PATH, json=report())) if first_sign == "report" else boot(host, "stock", 1)
    before = ok(host.get(PATH))
    foreign = bundle(name="elsewhere", campaign={"id": "C-1", "round": 1})
    assert other.put(PATH, json=report(machine="elsewhere")).status_code == 403
    assert other.post("/api/v1/runs", json=foreign).status_code == 403
    assert other.post("/api/v1/imports", files={"file": json.dumps(foreign)}).status_code == 403
    assert ok(host.get(PATH)) == before
    ok(connect("admin").put(PATH, json=report(state="stopped")))
    assert other.put(PATH, json=report()).status_code == 403
    ok(host.put(PATH, json=report()))
    boot(host, "off", 1)


@pytest.mark.parametrize(
    ("path", "fields", "place"),
    [
        (PATH, {"state": "asleep"}, "state"),
        (PATH, {"machine": "x" * 5000}, "machine"),
        (PATH, {"seconds_left": 10**400}, "seconds_left"),
        ("/api/v1/campaigns/no good", {}, "campaign_id"),
    ],
)
def test_a_bad_report_is_refused_by_name(client, path, fields, place):
    reply = client.put(path, json=report(**fields))
    assert reply.is_client_error and place in reply.json()["detail"]
    assert ok(client.get("/api/v1/campaigns"))["items"] == []


def test_a_report_goes_with_its_last_run_and_comes_back_with_a_restore(connect, database):
    client, admin = connect(), connect("admin")
    runs = rounds(client, 2)
    before = ok(client.put(PATH, json=report()))
    client.put("/api/v1/campaigns/never-ran", json=report(state="failed"))
    archive = io.BytesIO()
    export(database, archive)
    for run in runs:
        assert ok(client.get(PATH))["report"]
        admin.post(f"/api/v1/runs/{run['id']}/purge")
    assert ok(client.get("/api/v1/campaigns"))["items"] == []
    archive.seek(0)
    restore(database, archive)
    assert ok(client.get(PATH)) == before

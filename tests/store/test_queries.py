"""The store's remaining queries, on both databases. Their rules are tested with their routes."""

from datetime import UTC, datetime

from spectax.store import campaigns, rate_limits, tokens
from tests.support.bundles import PTI_ON, bundle, upload, upload_pair
from tests.support.history import OPTIONS, TABLE, import_table, ok

LONG_AGO = "2001-01-01T00:00:00Z"


def test_requests_are_counted_by_the_minute(database):
    counts = [rate_limits.spend(database, "a", minute, 2) for minute in (1, 1, 5, 1)]
    assert counts == [2, 4, 2, 2]


def test_a_session_ends_when_it_is_closed_or_its_token_revoked(database):
    token = tokens.find_token(database, tokens.create_token(database, "reader", "read"))
    closed, kept = (tokens.open_session(database, token) for _ in range(2))
    tokens.close_session(database, closed)
    assert [tokens.find_session(database, one) for one in (closed, kept)] == [None, token]
    tokens.revoke_token(database, "reader")
    assert tokens.find_session(database, kept) is None
    assert tokens.list_tokens(database)[0].revoked_at <= datetime.now(UTC)


def test_a_campaign_is_listed_with_its_machine(connect, database):
    admin, path = connect("admin"), "/api/v1/campaigns/c-1"
    run = upload(admin, bundle(label="off", campaign={"id": "c-1", "round": 1}))
    machine = ok(admin.get(f"/api/v1/machines/{run['machine_id']}"))
    report = {"machine": machine["name"], "cpu_model": machine["cpu_model"], "boots": ["off", "on"]}
    report |= {"state": "running", "rounds": 6, "next_report_seconds": 3600}
    for number in (1, 2):
        ok(admin.put(path, json=report | {"round": number}))
    assert campaigns.get_campaign(database, "c-1").report.round == 2
    assert [one.id for one in campaigns.campaigns_under_way(database)] == ["c-1"]
    assert [one.id for one in campaigns.list_campaigns(database, machine["id"])] == ["c-1"]
    ok(admin.delete(path))
    assert campaigns.campaigns_under_way(database) == []


def test_an_upload_is_withdrawn_and_restored_as_one(client):
    path = f"/api/v1/uploads/{ok(import_table(client))['upload_id']}"
    ok(client.delete(path))
    assert [run["withdrawn"] for run in ok(client.get(path))["runs"]] == [True, True]
    ok(client.post(f"{path}/restore"))
    assert [run["withdrawn"] for run in ok(client.get(path))["runs"]] == [False, False]
    # Under other options, the same file is known by its samples.
    files = {"file": ("build.csv", TABLE)}
    again = client.post("/api/v1/imports", data=OPTIONS | {"boot_id": "b"}, files=files)
    assert (again.status_code, len(ok(client.get("/api/v1/runs"))["items"])) == (200, 2)


def test_merged_machines_keep_their_runs_ids_and_flags(connect):
    admin = connect("admin")
    kept = upload(admin, bundle([1, 2], label="a", raw="text"))
    merged = upload(admin, bundle([3, 4], name="db-02", label="a"))
    other = upload(admin, bundle([5, 6], name="db-02", state=PTI_ON, label="b"))
    config = f"/api/v1/configs/{other['config_id']}"
    ok(admin.put(f"{config}/flags", json={"flags": "turbo=off"}))
    ok(admin.patch(config, json={"label": "c"}))
    ok(admin.post(f"{config}/free-label", json={"label": "b"}))
    path = f"/api/v1/machines/{merged['machine_id']}"
    ok(admin.post(f"{path}/merge", json={"into": kept["machine_id"]}))
    found = [(one["runs"], one["flags_stated"]) for one in ok(admin.get(path))["configs"]]
    assert found == [(2, False), (1, True)]
    assert ok(admin.get("/api/v1/workloads/oltp?machine=db-02"))["machines"] == 1
    query = f"machine={merged['machine_id']}&exclude_run={kept['id']}"
    [test] = ok(admin.get(f"/api/v1/compare?{query}"))["candidates"][0]["tests"]
    assert (test["baseline_mean"], test["mean"]) == (3.5, 5.5)
    for page in (f"/compare/samples/{test['id']}?{query}", "/workloads/oltp", kept["url"]):
        assert admin.get(page).status_code == 200
    assert admin.get(f"/api/v1/runs/{kept['id']}/raw").text == "text"
    for bound, runs in (("since", 3), ("until", 0)):
        assert len(ok(admin.get("/api/v1/runs", params={bound: LONG_AGO}))["items"]) == runs


def test_anonymous_shares_are_counted_and_removed(connect):
    admin, visitor = connect("admin"), connect(None)
    [[run], _] = upload_pair(admin, "é", boots=1)
    share = {"query": f"machine={run['machine_id']}"}
    link, again = (ok(visitor.post("/api/v1/permalinks", json=share))["url"] for _ in range(2))
    assert link == again
    counted = ok(admin.get("/api/v1/anonymous-shares", params={"since": LONG_AGO}))
    assert (counted["count"], counted["first_at"]) == (1, counted["last_at"])
    assert counted["bytes"] > 1000
    ok(admin.delete("/api/v1/anonymous-shares"))
    assert visitor.get(link).status_code == 410


def test_a_study_is_listed_replaced_and_taken_down(connect):
    admin = connect("admin")
    [[run], _] = upload_pair(admin, boots=1)
    chart = ok(admin.post("/api/v1/permalinks", json={"query": f"machine={run['machine_id']}"}))
    study = {"title": "First", "public": True, "sections": [{"permalink": chart["slug"]}]}
    first = ok(admin.post("/api/v1/studies", json=study))["slug"]
    second = ok(admin.post("/api/v1/studies", json=study | {"title": "Second", "replaces": first}))
    assert second["slug"] in admin.get(f"/s/{first}").text
    listed = ok(admin.get("/api/v1/shared?kind=study"))["items"]
    assert [(one["replaced"], one["machines"]) for one in listed] == [
        (False, ["db-01"]),
        (True, ["db-01"]),
    ]
    ok(admin.delete(f"/api/v1/studies/{first}"))
    ok(admin.delete(f"/api/v1/permalinks/{chart['slug']}"))
    assert [admin.get(path).status_code for path in (f"/s/{first}", second["url"])] == [410, 200]

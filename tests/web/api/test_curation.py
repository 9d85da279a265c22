import pytest

from spectax.store import curation
from tests.support.bundles import PTI_ON, bundle, upload, upload_pair
from tests.support.history import import_table, ok
from tests.support.rows import row_counts


@pytest.fixture
def admin(connect):
    return connect("admin", "root")


def test_an_upload_token_withdraws_only_its_own_runs(connect, admin):
    owner = connect(name="owner")
    run = f"/api/v1/runs/{upload(owner, bundle())['id']}"
    assert [connect(role).delete(run).status_code for role in (None, "read", "upload")] == [
        401,
        403,
        403,
    ]
    assert ok(owner.delete(run))["withdrawn"]
    assert upload(owner, bundle(), status=200)["withdrawn"]
    assert connect().post(f"{run}/restore").status_code == 403
    assert not ok(owner.post(f"{run}/restore"))["withdrawn"]
    ok(owner.delete(run))
    ok(admin.delete(run))
    assert owner.post(f"{run}/restore").status_code == 403
    events = [(event["actor"], event["action"]) for event in admin.get(run).json()["events"]]
    assert events == [
        ("owner", "withdraw"),
        ("owner", "restore"),
        ("owner", "withdraw"),
        ("root", "withdraw"),
    ]


def test_a_pinned_baseline_outranks_the_default(admin):
    off, on = upload_pair(admin)
    machine = off[0]["machine_id"]
    pin = f"/api/v1/machines/{machine}/baseline"

    def baseline():
        return admin.get(f"/api/v1/compare?machine={machine}").json()["baseline"]["id"]

    ok(admin.put(pin, json={"config": on[0]["config_id"]}))
    foreign = upload(admin, bundle(name="db-02"))["config_id"]
    assert admin.put(pin, json={"config": foreign}).status_code == 422
    assert baseline() == on[0]["config_id"]
    ok(admin.delete(pin))
    assert baseline() == off[0]["config_id"]


def test_old_names_still_reach_what_was_renamed(admin):
    first = upload(admin, bundle(label="tpyo"))
    ok(admin.patch(f"/api/v1/machines/{first['machine_id']}", json={"name": "db-main"}))
    machine = ok(admin.patch(f"/api/v1/configs/{first['config_id']}", json={"label": "typo"}))
    assert (machine["name"], machine["configs"][0]["label"]) == ("db-main", "typo")
    for name, label in (("db-01", "tpyo"), ("db-main", "typo")):
        later = upload(admin, bundle([len(name)], name, label=label))
        assert (later["machine_id"], later["config_id"]) == (machine["id"], first["config_id"])
    assert admin.get("/api/v1/machines?name=db-01").json()["items"][0]["name"] == "db-main"
    assert admin.get(f"/api/v1/runs/{first['id']}/bundle").json()["config"]["label"] == "tpyo"


def test_a_rename_never_pools(admin):
    one = upload(admin, bundle(label="a"))
    upload(admin, bundle(label="b"))
    upload(admin, bundle(name="db-02"))
    assert (
        admin.patch(f"/api/v1/configs/{one['config_id']}", json={"label": "b"}).status_code == 409
    )
    taken = admin.patch(f"/api/v1/machines/{one['machine_id']}", json={"name": "db-02"})
    assert taken.status_code == 409


def test_joining_pools_runs_and_keeps_ids(admin):
    off, on = upload_pair(admin)
    stray = upload(admin, bundle([900], state=PTI_ON, label="stray", boot_id="b"))["config_id"]
    join = f"/api/v1/configs/{stray}/join"
    refused = admin.post(join, json={"into": off[0]["config_id"]})
    assert (refused.status_code, "meltdown" in refused.text) == (409, True)
    assert len(ok(admin.post(join, json={"into": on[0]["config_id"]}))["configs"]) == 2
    compared = ok(admin.get(f"/api/v1/compare?baseline={off[0]['config_id']}&config={stray}"))
    config = compared["candidates"][0]["config"]
    assert (config["id"], config["boots"]) == (on[0]["config_id"], 4)
    assert upload(admin, bundle([901], state=PTI_ON, label="stray"))["config_id"] == config["id"]


def test_purging_leaves_only_the_record_of_it(admin, database):
    runs = ok(import_table(admin))["runs"]
    query = {"query": f"machine={runs[0]['machine_id']}"}
    link = ok(admin.post("/api/v1/permalinks", json=query))["url"]
    assert admin.get("/").status_code == 200
    ok(admin.post(f"/api/v1/runs/{runs[0]['id']}/purge"))
    assert admin.get(f"/api/v1/runs/{runs[0]['id']}").status_code == 410
    assert admin.get(f"/api/v1/runs/{runs[1]['id']}/raw").status_code == 200
    assert {admin.get(link + end).status_code for end in ("", ".json", ".png")} == {410}
    ok(admin.post(f"/api/v1/runs/{runs[1]['id']}/purge"))
    assert row_counts(database) == {"events": 2, "permalinks": 1}
    assert admin.get("/api/v1/events").json()["items"][0]["actor"] == "root"
    assert {run["id"] for run in ok(import_table(admin))["runs"]}.isdisjoint(r["id"] for r in runs)


def test_a_permalink_never_names_a_machine_whose_runs_it_does_not_hold(admin):
    upload_pair(admin)
    upload(admin, bundle(name="lonely"))
    asked = {"view": "across", "query": "workload=oltp"}
    page = admin.get(ok(admin.post("/api/v1/permalinks", json=asked))["url"]).text
    assert "1 machine left out:" in page
    assert "lonely" not in page


@pytest.mark.parametrize("database_kind", ["postgres"])
@pytest.mark.parametrize("renamed", ["machine", "config"])
def test_a_rename_follows_a_merge_that_comes_first(connect, monkeypatch, renamed):
    admin = connect("admin")
    old, kept = (upload(admin, bundle(name=name)) for name in ("old", "kept"))
    lock = curation.lock_machines

    def merge_then_lock(*arguments):
        monkeypatch.setattr(curation, "lock_machines", lock)
        merge = {"into": kept["machine_id"]}
        assert admin.post(f"/api/v1/machines/{old['machine_id']}/merge", json=merge).is_success
        return lock(*arguments)

    monkeypatch.setattr(curation, "lock_machines", merge_then_lock)
    change = {"name" if renamed == "machine" else "label": "new"}
    reply = admin.patch(f"/api/v1/{renamed}s/{old[f'{renamed}_id']}", json=change)
    assert (reply.status_code, reply.json()["id"]) == (200, kept["machine_id"])
    assert "new" in (reply.json()["name"], reply.json()["configs"][0]["label"])

"""The views across machines read a page from the database, and must answer as if they read all."""

import random
import threading

import pytest
from markupsafe import escape
from sqlalchemy import select

from spectax.analysis.fleet import overview, summarise
from spectax.model.parsing import check_bundle
from spectax.reports.text.fleet import fleet_headline
from spectax.reports.text.warnings import worded
from spectax.store import summaries as stored
from spectax.store.db import tables as t
from spectax.store.db.connection import UnavailableError
from spectax.store.ingest.uploads import Upload, ingest
from spectax.store.records import load_machines
from spectax.views import across as across_view
from spectax.views.toolkit import summaries as renewing
from spectax.views.toolkit.fleet import stored_summary, summary_version
from tests.support.across import across
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload, upload_pair
from tests.support.history import ok


def random_fleet(machines, seed=0):
    chance = random.Random(seed)
    for number in range(machines):
        name = f"{chance.choice(['db', 'DB', 'é', 'web_'])}{number * 7 % 100}"
        workload, simulated = chance.choice(["oltp"] * 5 + ["redis"]), chance.random() < 0.2
        test, noise = chance.choice("aab"), chance.choice([0.1, 20])
        sides = [(PTI_OFF, 100), (PTI_ON, chance.choice([100, chance.uniform(60, 120)]))]
        for state, mean in sides[: chance.choice([1, 2, 2, 2, 2])]:
            samples = [mean + noise * chance.random() for _ in range(3)]
            results = [result(samples, workload=workload, test=test)]
            yield bundle(name=name, state=state, simulated=simulated, results=results)


def store(database, documents):
    return ingest(database, [Upload([check_bundle(document) for document in documents])])


def all_summaries(database):
    with database.read() as connection:
        ids = connection.scalars(select(t.machines.c.id)).all()
        return [summarise(machine) for machine in load_machines(connection, ids)]


def refuse_writes(*_):
    raise UnavailableError("the disk is full")


@pytest.mark.parametrize("can_store", [True, False])
def test_the_pages_together_are_the_whole(client, database, monkeypatch, can_store):
    documents = list(random_fleet(70))
    store(database, documents[:-25])
    ok(client.get("/api/v1/overview"))
    store(database, [*documents[-25:], {**documents[0], "boot_id": "later"}])
    if not can_store:
        monkeypatch.setattr(stored, "_store", refuse_writes)
    summaries = all_summaries(database)

    whole = worded(overview(summaries)).model_dump(mode="json", by_alias=True)
    pages = [ok(client.get(f"/api/v1/overview?page={page}")) for page in (1, 2)]
    assert [row for page in pages for row in page["rows"]] == whole.pop("rows")
    assert all(page.items() >= {**whole, "machines": 70, "pages": 2}.items() for page in pages)

    view = worded(across(summaries, "oltp"))
    assert ok(client.get("/api/v1/workloads/oltp")) == view.model_dump(mode="json", by_alias=True)
    text = client.get("/workloads/oltp").text
    assert all(escape(line) in text for line in fleet_headline(view).caveats)


def test_a_hidden_machine_is_left_out_of_the_page_and_of_its_permalink(client):
    upload_pair(client)
    [[hidden, *_], _] = upload_pair(client, "db-02")
    page = client.get(f"/workloads/oltp?hide_machine={hidden['machine_id']}").text
    assert "Without machine “db-02”." in page
    assert "1 machine left out (db-02): the filters hide it." in page
    share = {"view": "across", "query": "workload=oltp&hide_machine=DB-02"}
    frozen = ok(client.get(ok(client.post("/api/v1/permalinks", json=share))["url"] + ".json"))
    assert [row["machine"]["name"] for row in frozen["rows"]] == ["db-01"]
    assert frozen["view"]["filters"] == {"hide_machine": ["db-02"]}


def test_a_filter_by_machine_outlasts_a_renaming_and_a_merge(connect, client):
    admin = connect("admin")
    _, kept, merged = (upload_pair(client, f"db-0{n}", boots=1)[0][0]["machine_id"] for n in "123")
    ok(admin.patch(f"/api/v1/machines/{kept}", json={"name": "ledger"}))
    ok(admin.post(f"/api/v1/machines/{merged}/merge", json={"into": kept}))
    for former in ("DB-02", "db-03", merged):
        for argument, left in (("machine", "ledger"), ("hide_machine", "db-01")):
            view = ok(client.get("/api/v1/workloads/oltp", params={argument: former}))
            assert [row["machine"]["name"] for row in view["rows"]] == [left]


def test_a_workloads_page_follows_every_change(connect, client):
    admin = connect("admin")
    _, on = upload_pair(client)
    assert "db-02" not in client.get("/workloads/oltp").text
    upload_pair(client, "db-02")
    before = client.get("/workloads/oltp").text
    assert "db-02" in before
    ok(admin.delete(f"/api/v1/runs/{on[0]['id']}"))
    assert client.get("/workloads/oltp").text != before


def test_the_machine_menu_lists_the_first_names_and_counts_the_rest(client, monkeypatch):
    monkeypatch.setattr(across_view, "MOST_CHOICES", 2)
    # The longest name, with the longest key to sort it by, must still fit into an index.
    longest = "".join(f"{number % 10}{chr(0x20000 + number * 397)}" for number in range(100))
    for name in ("db-10", "db-9", longest):
        upload_pair(client, name, boots=1)
    choice = 'name="machine" value="{}"'.format
    page = client.get("/workloads/oltp").text
    assert page.index(choice(longest)) < page.index(choice("db-9"))
    assert choice("db-10") not in page
    assert "menu=machine" in page
    assert choice("db-10") in client.get("/workloads/oltp?menu=machine").text


def test_only_pages_do_not_wait_for_a_machine_of_very_many_runs(client, monkeypatch):
    monkeypatch.setattr(renewing, "MOST_RUNS_AWAITED", 5)
    monkeypatch.setattr(renewing, "QUIET_SECONDS", 3600)
    upload_pair(client)
    assert "data-lagging" not in client.get("/").text
    upload(client, bundle([500, 501], state=PTI_ON, boot_id="later"))
    assert "these figures are from before" in client.get("/").text
    assert ok(client.get("/api/v1/overview"))["rows"][0]["runs"] == 7
    assert "data-lagging" not in client.get("/").text


def test_a_summary_that_a_reader_missed_is_renewed_though_uploads_go_on(database, monkeypatch):
    monkeypatch.setattr(renewing, "MOST_RUNS_AWAITED", 0)
    summaries = renewing.Summaries(database)
    store(database, [bundle([1])])
    summaries.renew_all()
    store(database, [bundle([2])])
    with summaries.fleet(may_lag=True) as fleet:
        assert len(fleet.lagging) == 1

    def summarise_during_an_upload(machine):
        store(database, [bundle([3])])
        return stored_summary(machine)

    monkeypatch.setattr(renewing, "stored_summary", summarise_during_an_upload)
    summaries._renew_quiet({}, threading.Event())
    with summaries.fleet(may_lag=True) as fleet:
        assert [summary.runs for summary in fleet.in_order(0, 1)] == [2]


def test_a_summary_is_not_stored_if_a_run_of_it_was_purged_meanwhile(connect, database):
    admin = connect("admin")
    [first] = store(database, [bundle([1])])
    ok(admin.get("/api/v1/overview"))
    store(database, [bundle([2])])

    def summarise_during_a_purge(machine):
        ok(admin.post(f"/api/v1/runs/{first.id}/purge"))
        return stored_summary(machine)

    ids = [first.machine_id]
    renewed = stored.renew_summaries(database, ids, summary_version(), summarise_during_a_purge)
    assert renewed.unstored == set(ids)


def test_a_machine_whose_workloads_have_no_column_still_leads_to_them(client):
    for name, workloads in {"a": [f"w{n}" for n in range(24)], "b": ["rare"]}.items():
        for state, mean in ((PTI_OFF, 100), (PTI_ON, 90)):
            results = [result([mean, mean + 1], workload=workload) for workload in workloads]
            upload(client, bundle(name=name, state=state, results=results))
    _, _, rest = client.get("/").text.partition("Its results are in other workloads:")
    assert "workload=rare" in rest.partition("</td>")[0]


@pytest.mark.parametrize("can_store", [True, False])
def test_search_finds_printed_cpus_former_names_and_flaws(connect, client, monkeypatch, can_store):
    if not can_store:
        monkeypatch.setattr(stored, "_store", refuse_writes)
    printed = "Intel(R) Xeon(R) CPU E5-2620 v4 @ 2.10GHz"
    old = upload(client, bundle(name="old-name", state=PTI_ON))
    ok(connect("admin").patch(f"/api/v1/machines/{old['machine_id']}", json={"name": "xeon-1"}))
    downfall = bundle(name="xeon-2", state={"gather_data_sampling": "Vulnerable"})
    downfall["machine"]["cpu_model"] = "Intel(R) Xeon(R) Gold 6138 CPU @ 2.00GHz"
    upload(client, downfall)
    unreported = bundle(name="epyc", state={})
    unreported["machine"]["cpu_model"] = "AMD EPYC 7601"
    unreported["config"]["cmdline"] = "mitigations=off"
    upload(client, unreported)

    def found(words):
        listed, hits = (
            ok(client.get(f"/api/v1/{route}", params={"q": words}))["items"]
            for route in ("machines", "search")
        )
        rows = ok(client.get("/api/v1/overview", params={"q": words}))["rows"]
        assert {row["machine"]["id"] for row in rows} == {machine["id"] for machine in listed}
        return {hit["name"]: hit["flaws"] for hit in hits}

    assert found("CVE-2017-5754") == found("2017-5754") == {"xeon-1": ["Meltdown"]}
    gather = {"xeon-2": ["Gather Data Sampling (Downfall)"]}
    assert found("downfall") == found("Gather Data Sampling (Downfall)") == found("GDS") == gather
    assert found("cve-2017-5715") == {"epyc": ["Spectre v2"]}
    assert found("CVE-2024-44067") == {}
    assert found(printed) == found("OLD-name") == {"xeon-1": []}
    assert found("Gold 6138 CPU @ 2.00GHz") == {"xeon-2": []}
    assert '<span class="badge">Meltdown</span>' in client.get("/?q=CVE-2017-5754").text

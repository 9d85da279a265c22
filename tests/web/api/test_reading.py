import pytest

from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload, upload_pair


def relative(client, query):
    [candidate] = client.get(f"/api/v1/compare?{query}").json()["candidates"]
    return candidate["tests"][0]["relative"]


def test_a_comparison_by_machine_or_by_ids(client):
    off, on = upload_pair(client)
    by_machine = client.get(
        f"/api/v1/compare?machine={off[0]['machine_id']}&threshold=&sort=effect"
    ).json()
    ids = f"baseline={off[0]['config_id']}&config={on[0]['config_id']}"
    assert client.get(f"/api/v1/compare?{ids}").json() == by_machine
    [test] = by_machine["candidates"][0]["tests"]
    assert test["relative"] == pytest.approx(0.9)
    assert (test["basis"], test["verdict"], test["provisional"]) == ("boots", "slower", False)
    assert relative(client, f"baseline={on[0]['config_id']}") == pytest.approx(1 / 0.9)


def test_runs_can_be_left_out_by_time_or_by_id(client):
    base = upload(client, bundle([100], started_at="2018-03-02T10:00:00Z"))
    early = upload(client, bundle([50], state=PTI_ON, started_at="2018-03-01T10:00:00Z"))
    upload(client, bundle([90], state=PTI_ON, started_at="2018-03-03T10:00:00Z"))
    machine = f"machine={base['machine_id']}"
    assert relative(client, machine) == pytest.approx(0.7)
    assert relative(client, f"{machine}&since=2018-03-02") == pytest.approx(0.9)
    assert relative(client, f"{machine}&until=2018-03-02") == pytest.approx(0.5)
    assert relative(client, f"{machine}&until=2018-03-03T10:30:00+01:00") == pytest.approx(0.5)
    assert relative(client, f"{machine}&exclude_run={early['id']}") == pytest.approx(0.9)


def test_wrong_addresses_are_refused_with_the_cause(client):
    one, other = upload(client, bundle()), upload(client, bundle(name="db-02"))
    machine = f"machine={one['machine_id']}"
    for address, status, cause in (
        (f"compare?baseline={one['config_id']}&config={other['config_id']}", 422, "machines"),
        (f"compare?{machine}&config={other['config_id']}", 422, "machines"),
        ("compare", 422, "machine=ID"),
        ("compare?machine=nothing", 404, "nothing"),
        (f"compare?{machine}&baseline=nothing", 404, "nothing"),
        (f"compare?{machine}&exclude_run=nothing", 404, "exclude_run"),
        (f"compare?{machine}&threshold=nan", 422, "threshold"),
        (f"compare?{machine}&since=2018-13-45", 422, "since"),
        (f"compare?{machine}&exclude_runs={one['id']}", 422, "exclude_runs: unknown"),
        ("runs/nothing", 404, "nothing"),
        ("runs/nothing/bundle", 404, "nothing"),
        ("runs/a%00b", 422, "NUL"),
        ("runs?machine=nothing", 404, "nothing"),
        ("runs?cursor=nothing", 422, "cursor"),
        ("runs?limit=0", 422, "limit"),
        ("machines/nothing", 404, "nothing"),
        ("machines?q=%00", 422, "NUL"),
    ):
        reply = client.get(f"/api/v1/{address}")
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text


def test_a_cursor_walks_a_list_while_it_grows(client):
    ids = [upload(client, bundle([n]))["id"] for n in range(5)]
    seen, cursor = [], ""
    while cursor is not None:
        page = client.get("/api/v1/runs", params={"limit": 2, "cursor": cursor}).json()
        seen += [run["id"] for run in page["items"]]
        cursor = page["next"]
        upload(client, bundle([100 + len(seen)]))
    assert seen == ids[::-1]


def test_a_machine_counts_each_configurations_boots(client):
    off, on = upload_pair(client)
    client.delete(f"/api/v1/runs/{on[0]['id']}")
    machine = client.get(f"/api/v1/machines/{off[0]['machine_id']}").json()
    counts = [
        (c["boots"], c["runs"], c["samples"], [e["name"] for e in c["exposure"]])
        for c in machine["configs"]
    ]
    assert counts == [(3, 3, 6, ["meltdown"]), (2, 2, 4, [])]


def test_search_finds_names_cpus_kernels_and_mitigations(client):
    upload(client, bundle(name="web_1", state=PTI_ON))
    upload(client, bundle(name="db-02", state={"mds": "Not affected"}))

    def found(words):
        items = client.get("/api/v1/machines", params={"q": words}).json()["items"]
        return [machine["name"] for machine in items]

    assert found("XEON 4.15") == ["db-02", "web_1"]
    assert found("pti") == found("_") == ["web_1"]
    assert found("%") == found("mds") == found("xeon 5.10") == []


def test_a_process_that_opts_in_closes_what_the_other_leaves_open(client):
    state = {"spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl"}
    for status in ("thread vulnerable", "thread mitigated"):
        document = bundle([len(status)], state=state)
        document["config"]["process"] = {"store_bypass": status}
        machine = upload(client, document)["machine_id"]
    [candidate] = client.get(f"/api/v1/compare?machine={machine}").json()["candidates"]
    assert [closed["cves"] for closed in candidate["closes"]] == [["CVE-2018-3639"]]
    assert candidate["config"]["exposure"] == []


def test_baseline_since_applies_to_the_default_baseline_that_shares_a_test(client):
    def run(year, state, label, test="shared"):
        results = [result([year, year + 1], test=test)]
        moment = f"{year}-01-01T00:00:00Z"
        return upload(client, bundle(state=state, label=label, started_at=moment, results=results))

    run(2020, PTI_OFF, "off", test="its own")
    baseline = run(2021, PTI_ON, "a")
    run(2023, PTI_ON, "b")
    query = {"machine": baseline["machine_id"], "since": "2022-01-01"}
    found = client.get("/api/v1/compare", params=query | {"baseline_since": "2019-01-01"}).json()
    assert found["baseline"]["run_ids"] == [baseline["id"]]

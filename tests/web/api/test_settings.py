"""A setting that changes a result makes another test, also where it stands in another file."""

import pytest

from tests.support.bundles import PTI_OFF, PTI_ON, bundle, upload
from tests.support.history import OPTIONS, ok
from tests.support.tools import output

WRK2 = output("wrk/latency.txt").replace("Latency Distribution", "Thread calibration: 1")
FIO = output("fio/clones.txt")


def redis(rate):
    return f"GET: {rate}.00 requests per second\n"


def send(client, label, text):
    files = {"file": ("run.log", text.encode())}
    reply = client.post("/api/v1/imports", data={**OPTIONS, "label": label}, files=files)
    return ok(reply)["runs"][0]["machine_id"]


def candidates(client, machine):
    return ok(client.get("/api/v1/compare", params={"machine": machine}))["candidates"]


@pytest.mark.parametrize(
    ("text", "first", "second", "are_one_test"),
    [
        (redis(100), "redis-benchmark -q -P 1", "redis-benchmark -q -P 16", False),
        (redis(100), "./bench", "redis-benchmark -q -P 16", False),
        (redis(100), "./bench", "redis-benchmark -q -P 1", True),
        (redis(100), "redis-benchmark -P16", "redis-benchmark -q -P 16", True),
        (WRK2, "wrk2 -R 1000", "wrk2 -R 2000", False),
        (WRK2, "./bench", "wrk2 -R 2000", True),
        (FIO, "fio --direct=0", "fio --direct=1", False),
        (FIO, "fio --size=1G", "fio --size=8G", False),
        (FIO, "fio --size=1G", "fio --size=1g", True),
        (FIO, "fio --rwmixread=70", "fio --rwmixread=30", False),
    ],
    ids=lambda value: str(value)[:24],
)
def test_two_files_compare_only_with_the_same_settings(client, text, first, second, are_one_test):
    send(client, "off", f"$ {first}\n{text}")
    [candidate] = candidates(client, send(client, "on", f"$ {second}\n{text}"))
    assert bool(candidate["tests"]) == are_one_test


def test_each_setting_compares_with_its_like_across_files(client):
    for label, pipeline, rate in (
        ("off", 16, 800),
        ("off", 1, 100),
        ("on", 1, 90),
        ("on", 16, 400),
    ):
        machine = send(client, label, f"$ redis-benchmark -q -P {pipeline}\n{redis(rate)}")
    [candidate] = candidates(client, machine)
    found = [(row["params"], row["relative"]) for row in candidate["tests"]]
    assert found == [({}, 0.9), ({"pipeline": 16}, 0.5)]
    assert "tool-version" not in [warning["code"] for warning in candidate["warnings"]]


@pytest.mark.parametrize(("pipeline", "are_one_test"), [(16, True), (1, False)])
def test_a_stored_run_compares_only_with_a_new_one_of_its_setting(client, pipeline, are_one_test):
    test = {"workload": "redis", "test": "redis-benchmark GET", "metric": "throughput"}
    stored = {
        "schema": 1,
        "machine": {"name": OPTIONS["machine"], "cpu_model": OPTIONS["cpu_model"]},
        "config": {"kernel": OPTIONS["kernel"], "label": "off"},
        "environment": {"redis-benchmark pipeline": "16"},
        "results": [test | {"unit": "req/s", "better": "higher", "samples": [800]}],
    }
    upload(client, stored)
    machine = send(client, "on", f"$ redis-benchmark -q -P {pipeline}\n{redis(700)}")
    [candidate] = candidates(client, machine)
    assert bool(candidate["tests"]) == are_one_test


def test_a_pair_has_the_same_tests_whether_or_not_the_address_names_it(client):
    for label, command in (("a", "fio --size=1G"), ("b", "./bench"), ("c", "fio --size=8G")):
        machine = send(client, label, f"$ {command}\n{FIO}")
    ids = {
        one["label"]: one["id"] for one in ok(client.get(f"/api/v1/machines/{machine}"))["configs"]
    }
    among_all, alone = (
        ok(client.get("/api/v1/compare", params={"baseline": ids["b"], **named}))["candidates"][-1]
        for named in ({}, {"config": ids["c"]})
    )
    assert alone["tests"] == among_all["tests"] == []
    assert alone["skipped"] == among_all["skipped"] != []


def test_a_fact_that_only_begins_with_a_tool_is_no_setting(client):
    for state, version in ((PTI_OFF, "15.4"), (PTI_ON, "15.5")):
        run = upload(client, bundle(state=state, environment={"pgbench version": version}))
    [candidate] = candidates(client, run["machine_id"])
    assert [row["relative"] for row in candidate["tests"]] == [1]
    assert "tool-version" in [warning["code"] for warning in candidate["warnings"]]

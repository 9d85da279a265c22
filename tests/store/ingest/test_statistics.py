"""A result that is given as `mean`, `stddev` and `count`."""

import csv
from statistics import mean, stdev

import pytest

from spectax.model.errors import InputError
from spectax.model.parsing import check_bundle
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload
from tests.support.history import OPTIONS, ok

SIDES = ((PTI_OFF, [100, 104, 98, 101, 97]), (PTI_ON, [80, 83, 79, 81, 77]))
PERF = " Performance counter stats for './job' (5 runs):\n {} seconds time elapsed ( +- {}% )\n"


def without_samples(name="db-01", state=PTI_OFF, **figures):
    given = {key: value for key, value in result().items() if key != "samples"}
    return bundle(name=name, state=state, results=[given | figures])


def only_test(client, machine):
    [candidate] = ok(client.get("/api/v1/compare", params={"machine": machine}))["candidates"]
    [test] = candidate["tests"]
    return test


def test_it_compares_as_its_samples_would_and_none_is_invented(client):
    for state, samples in SIDES:
        whole = upload(client, bundle(samples, "whole", state))
        figures = {"mean": mean(samples), "stddev": stdev(samples), "count": len(samples)}
        sent = without_samples("brief", state, **figures)
        brief = upload(client, sent)
    expected, found = (only_test(client, run["machine_id"]) for run in (whole, brief))
    for name in ("relative", "low", "high"):
        assert found[name] == pytest.approx(expected[name])
    kept = ok(client.get(f"/api/v1/runs/{brief['id']}/bundle"))
    assert kept["results"] == [sent["results"][0] | {"primary": True}]
    assert upload(client, kept, status=200)["id"] == brief["id"]
    query = f"?machine={brief['machine_id']}"
    rows = csv.DictReader(client.get(f"/compare/samples.csv{query}").text.splitlines())
    assert [(row["sample"], float(row["value"])) for row in rows] == [("", 100), ("", 80)]
    for page in (f"/runs/{brief['id']}", f"/compare/samples/{found['id']}{query}"):
        assert client.get(page).status_code == 200


@pytest.mark.parametrize(
    "figures",
    [
        {},
        {"mean": 1, "stddev": 0.1},
        {"mean": 1, "stddev": 0.1, "count": 3, "samples": [1]},
        {"mean": 1e-300, "stddev": 1e300, "count": 3},
        {"mean": 1, "stddev": 0.1, "count": 10**30},
    ],
)
def test_half_of_them_or_impossible_ones_are_refused(figures):
    with pytest.raises(InputError, match="samples"):
        check_bundle(without_samples(**figures))


@pytest.mark.parametrize(
    "files",
    [
        [PERF.format("40,120 +- 0,080", "0,20"), PERF.format("50,150 +- 0,110", "0,22")],
        [PERF.format("40.120", "0.20"), PERF.format("50.150", "0.22")],
        [f"test,mean (s),sd (ms),runs\njob,{row},5\n" for row in ("40.12,179", "50.15,246")],
    ],
    ids=["perf stat", "old perf stat", "table"],
)
def test_readers_give_them(client, files):
    for label, text in zip(("off", "on"), files, strict=True):
        sent = {"data": {**OPTIONS, "label": label}, "files": {"file": ("job.txt", text.encode())}}
        [run] = ok(client.post("/api/v1/imports", **sent))["runs"]
    test = only_test(client, run["machine_id"])
    assert (test["relative"], test["verdict"]) == (pytest.approx(0.8), "slower")
    [stored] = ok(client.get(f"/api/v1/runs/{run['id']}/bundle"))["results"]
    assert (stored["count"], stored["stddev"]) == (5, pytest.approx(0.246, abs=1e-3))

"""A log that is uploaded again after it has grown counts once."""

import json

import pytest
from typer.testing import CliRunner

from spectax.cli.main import build_app
from tests.support.bundles import bundle, upload
from tests.support.history import OPTIONS, ok
from tests.support.studies import pgbench_log


def grown(length):
    return "".join(pgbench_log(900 + n) for n in range(length))


def send(client, text, label, boot):
    data = OPTIONS | {"label": label, "boot_id": boot}
    [run] = ok(client.post("/api/v1/imports", data=data, files={"file": text}))["runs"]
    return run


def compared(client, run):
    return ok(client.get("/api/v1/compare", params={"machine": run["machine_id"]}))


def candidate_size(comparison):
    [test] = [each for each in comparison["candidates"][0]["tests"] if each["primary"]]
    assert "repeated-samples" not in json.dumps(comparison)
    return test["side"]["boots"], test["side"]["samples"]


@pytest.mark.parametrize("lengths", [(1, 2, 3), (3, 2, 1), (2, 8, 1, 3, 4, 5, 6, 7)])
def test_the_longest_counts_in_any_order_until_it_is_withdrawn(client, lengths):
    send(client, pgbench_log(1000), "off", "0")
    runs = {length: send(client, grown(length), "on", str(length)) for length in lengths}
    longest = runs[max(lengths)]
    assert candidate_size(compared(client, longest)) == (1, max(lengths))
    [notice] = ok(client.get(f"/api/v1/runs/{runs[1]['id']}"))["warnings"]
    assert (notice["code"], longest["id"] in notice["message"]) == ("stands-in", True)
    ok(client.delete(f"/api/v1/runs/{longest['id']}"))
    assert candidate_size(compared(client, longest)) == (1, max(lengths) - 1)


def test_local_files_count_once_too(tmp_path):
    (tmp_path / "off.log").write_text(pgbench_log(1000))
    for number, length in enumerate((2, 3, 1)):
        (tmp_path / f"on-{number}.log").write_text(grown(length))
    sources = f"off={tmp_path}/off.log", f"on={tmp_path}/on-*.log"
    arguments = ["compare", *sources, "--boot-per-file", "--format", "json"]
    done = CliRunner().invoke(build_app("compare"), arguments, catch_exceptions=False)
    assert candidate_size(json.loads(done.stdout)) == (1, 3)


def test_a_repeat_in_another_configuration_warns_until_one_is_withdrawn(client):
    first = upload(client, bundle([998.75, 999.25], label="off"))
    upload(client, bundle([990.5, 991.5], label="off"))
    upload(client, bundle([998.75, 999.25, 997.5], label="on"))
    assert "repeated-samples" in json.dumps(compared(client, first))
    ok(client.delete(f"/api/v1/runs/{first['id']}"))
    assert "repeated-samples" not in json.dumps(compared(client, first))

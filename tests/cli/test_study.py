"""A study's folder, through `spectax upload` and `spectax compare`."""

import json

import pytest
from typer.testing import CliRunner

from spectax.cli import study
from spectax.cli.main import build_app
from spectax.model.errors import InputError
from tests.support.server import Server
from tests.support.shared import DATA
from tests.support.studies import pgbench_log, write_study

PATTERN = ("--pattern", "{machine}/{label}/{boot}/*.log")
HOST = ("--cpu-model", "Xeon E5-2620 v4", "--kernel", "4.15.3")
VONDRA = DATA.parent / "samples" / "vondra-meltdown-2018"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(f"sqlite:///{tmp_path_factory.mktemp('server')}/spectax.db") as running:
        yield running


def spectax(*arguments, server=None, code=0):
    environment = {"SPECTAX_URL": server and server.url, "SPECTAX_TOKEN": server and server.token}
    done = CliRunner().invoke(
        build_app(arguments[0]), list(map(str, arguments)), env=environment, catch_exceptions=False
    )
    assert done.exit_code == code, done.output
    return done


def relatives(*arguments, server=None):
    compared = json.loads(spectax("compare", *arguments, "--format", "json", server=server).stdout)
    return {
        candidate["config"]["label"]: round(candidate["workloads"][0]["relative"], 4)
        for candidate in compared["candidates"]
    }


def is_stored(server, machine):
    with server.client() as client:
        return bool(client.get("/api/v1/machines", params={"name": machine}).json()["items"])


def test_a_study_is_rehearsed_stored_and_then_known(server, tmp_path):
    command = ("upload", write_study(tmp_path, "db"), *PATTERN, *HOST)
    assert spectax(*command, "--dry-run", server=server).stdout.splitlines() == [
        "new machine “db”, Xeon E5-2620 v4",
        "  new configuration “off”; kernel 4.15.3; state: PTI off (reported)",
        "    db/off/boot-1/run.log: pgbench, 1 run, 1 sample, boot boot-1",
        "    db/off/boot-2/run.log: pgbench, 1 run, 1 sample, boot boot-2",
        "  new configuration “on”; kernel 4.15.3; state: PTI (reported)",
        "    db/on/boot-1/run.log: pgbench, 1 run, 1 sample, boot boot-1",
        "    db/on/boot-2/run.log: pgbench, 1 run, 1 sample, boot boot-2",
        "Would store 4 new runs, with 0 already stored. Nothing was stored.",
    ]
    assert not is_stored(server, "db")
    done = spectax(*command, server=server)
    assert "4 files of results and 2 host descriptions; the pattern leaves out 1 " in done.stderr
    assert done.stdout.startswith(f"{server.url}/uploads/")
    assert "0 new runs, with 4 already" in spectax(*command, "--dry-run", server=server).stdout
    assert relatives("db", server=server) == relatives(tmp_path, *PATTERN) == {"on": 0.9001}


def test_a_dry_run_needs_no_server_and_names_what_is_missing(tmp_path):
    command = ("upload", write_study(tmp_path, "db"), *PATTERN, "--dry-run")
    assert "That is 4 runs; no server was asked" in spectax(*command, *HOST).stdout
    assert "kernel: required" in spectax(*command, code=2).stderr


def test_a_large_study_is_checked_whole_and_then_stored_in_parts(server, tmp_path, monkeypatch):
    monkeypatch.setattr(study, "_FILES_A_REQUEST", 3)
    command = ("upload", write_study(tmp_path, "parts"), *PATTERN, *HOST)
    (broken := tmp_path / "parts/on/boot-2/broken.log").write_text("no results\n")
    assert "boot-2/broken.log: unknown format" in spectax(*command, server=server, code=2).stderr
    assert not is_stored(server, "parts")
    (tmp_path / "parts/on/boot-2/copy.log").write_text(broken.read_text())
    (tmp_path / "parts/on/boot-2/warm-up.log").write_text(pgbench_log(5))
    command += ("--skip-unreadable", "--exclude", "warm-*")
    done = spectax(*command, server=server)
    assert all(f"boot-2/{name}.log" in done.stderr for name in ("broken", "copy"))
    assert relatives("parts", server=server) == {"on": 0.9001}
    [link] = done.stdout.splitlines()
    assert spectax(*command, server=server).stdout == done.stdout
    with server.client() as client:
        upload = client.delete(link.replace("/uploads/", "/api/v1/uploads/")).json()
    assert [run["withdrawn"] for run in upload["runs"]] == [True] * 4


def test_files_that_are_named_apart_are_asked_about_across_parts(server, tmp_path, monkeypatch):
    monkeypatch.setattr(study, "_FILES_A_REQUEST", 2)
    for number, name in enumerate(("off-1", "off-2", "on-1", "on-2")):
        (tmp_path / f"{name}.log").write_text(pgbench_log(300 + number))
    command = ("upload", tmp_path, "--pattern", "*.log", "--machine", "asked", *HOST)
    assert "are_repeats" in spectax(*command, server=server, code=2).stderr
    assert not is_stored(server, "asked")
    with pytest.raises(InputError, match="are_repeats"):
        spectax("compare", tmp_path)
    spectax(*command, "--are-repeats", "yes", server=server)
    assert is_stored(server, "asked")


@pytest.mark.skipif(not VONDRA.is_dir(), reason="no folder of public samples beside the data")
def test_vondras_study_goes_in_with_one_command(server):
    pattern = ("--pattern", "{machine}/{label}/pgbench/*/runs/*.log")
    baseline = ("--baseline", "noretpoline-nopti-nopcid")
    expected = {
        "noretpoline-pti-nopcid": 0.9476,
        "noretpoline-pti-pcid": 0.9555,
        "retpoline-nopti-nopcid": 0.9637,
        "retpoline-pti-nopcid": 0.8961,
        "retpoline-pti-pcid": 0.9489,
    }
    assert "Stored 216 new runs" in spectax("upload", VONDRA, *pattern, *HOST, server=server).stderr
    assert relatives("e5-2620-v4", *baseline, server=server) == expected
    assert relatives(VONDRA, *pattern, *baseline) == expected

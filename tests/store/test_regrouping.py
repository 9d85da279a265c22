"""What the first rule for configurations pooled is split, and what it kept apart meets.

The files in `state-1/` were made under the first rule, from the invented bundles in `stored.json`.
An admin then joined "again" into the agent's configuration, renamed and pinned that, and pinned the
configuration on `arm`.
"""

import json
from pathlib import Path

import pytest
from sqlalchemy import delete, func, select, update

from spectax.store.backup.restore import restore
from spectax.store.db import tables as t
from spectax.store.regrouping import regroup
from tests.store.test_formats import admin_of
from tests.support.bundles import bundle, upload
from tests.support.released import released_postgres, released_sqlite

FOLDER = Path(__file__).with_name("state-1")
STORED = json.loads((FOLDER / "stored.json").read_text())
RUNS = STORED["runs"]
POOLED = [("kpti default", "kpti=0"), ("SMT8", "SMT4"), ("smt=1", "no smt word")]


def assert_regrouped(client):
    runs = {name: client.get(f"/api/v1/runs/{run['id']}").json() for name, run in RUNS.items()}
    now = {name: run["config_id"] for name, run in runs.items()}
    for first, second in POOLED:
        assert RUNS[first]["config_id"] == RUNS[second]["config_id"] == now[first] != now[second]
    assert now["lscpu"] == now["agent, same samples"] == now["agent, joined"]
    assert runs["srso"]["warnings"] == []

    x86 = client.get(f"/api/v1/machines/{RUNS['lscpu']['machine_id']}").json()
    assert [config["label"] for config in x86["configs"]] == ["production", "mitigations off"]
    assert x86["pinned_baseline"] == now["lscpu"]
    arm = client.get(f"/api/v1/machines/{RUNS['kpti=0']['machine_id']}").json()
    assert arm["pinned_baseline"] == now["kpti default"]
    assert all(config["label"].startswith("stock") for config in arm["configs"])
    for name in ("agent, same samples", "agent, joined"):
        compared = client.get("/api/v1/compare", params={"baseline": RUNS[name]["config_id"]})
        assert compared.json()["baseline"]["id"] == now[name]
    frozen = client.get(f"{STORED['permalink']}.json").json()
    assert frozen["candidates"][0]["workloads"][0]["relative"] == STORED["relative"]
    assert client.get(STORED["permalink"]).status_code == 200

    for name, run in RUNS.items():
        assert (
            client.get(f"/api/v1/runs/{run['id']}/bundle").json()["config"]
            == run["bundle"]["config"]
        )
        assert upload(client, run["bundle"], 200)["config_id"] == now[name]
        assert upload(client, {**run["bundle"], "boot_id": name})["config_id"] == now[name]


def test_the_database_is_regrouped(tmp_path):
    with admin_of(released_sqlite(FOLDER, tmp_path)) as client:
        assert_regrouped(client)


def test_the_database_is_regrouped_on_postgres(tmp_path, postgres):
    with admin_of(released_postgres(FOLDER, tmp_path, postgres)) as client:
        assert_regrouped(client)


@pytest.mark.parametrize("again", [False, True])
def test_the_archive_is_regrouped(database, database_url, again):
    with (FOLDER / "archive.jsonl.gz").open("rb") as file:
        restore(database, file)
    if again:
        with database.write() as connection:
            regroup(connection)
    with admin_of(database_url) as client:
        assert_regrouped(client)


@pytest.mark.parametrize("told", [(None, True, True), (True, True, None), (None, True, None)])
def test_the_id_follows_the_latest_upload_where_only_some_runs_told_of_smt(
    database, database_url, told
):
    with admin_of(database_url) as client:
        runs = []
        for night, smt in enumerate(told):
            document = bundle([100 + night, 101], label="nightly")
            document["config"]["smt"] = smt
            runs.append(upload(client, document))
        with database.write() as connection:
            # As the second rule stored them: in one configuration.
            first = connection.scalar(select(func.min(t.configs.c.pk)))
            connection.execute(update(t.runs).values(config_pk=first))
            connection.execute(delete(t.configs).where(t.configs.c.pk != first))
            connection.execute(update(t.configs).values(pinned=True))
            regroup(connection)
        now = [client.get(f"/api/v1/runs/{run['id']}").json()["config_id"] for run in runs]
        machine = client.get(f"/api/v1/machines/{runs[0]['machine_id']}").json()
    assert now[-1] == runs[0]["config_id"] == machine["pinned_baseline"]
    assert [config_id == now[-1] for config_id in now] == [smt == told[-1] for smt in told]

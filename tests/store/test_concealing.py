"""What an earlier release stored under a name with a secret no longer shows it."""

import json
from contextlib import contextmanager

import pytest
from sqlalchemy import select

from spectax.formats.importing import files
from spectax.model import parsing
from spectax.store.concealing import conceal_stored_names
from spectax.store.db.tables import metadata
from spectax.store.outputs import inflate
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload

COMMAND = 'curl -u admin:tulip77 -H "Cookie: sid=marigold42" https://shop.example/my_cart'
NAME = 'curl -u #6e8dabf5 -H "#cd7b8a0f" https://shop.example/my_cart'
OPTIONS = {"machine": "shop", "cpu_model": "AMD EPYC 7763", "kernel": "6.1.0"}


def shows_secret(text):
    return "tulip77" in text or "marigold42" in text


def everything_in(database):
    with database.read() as connection:
        rows = [connection.execute(select(table)).all() for table in metadata.sorted_tables]
        outputs = connection.scalars(select(metadata.tables["outputs"].c.content))
        return str([rows, list(map(inflate, outputs))])


@contextmanager
def without_concealing():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsing, "conceal_names", lambda bundle: None)
        patch.setattr(files, "conceal_output", lambda text, renames: text)
        yield


def timed(seconds, state, **fields):
    measured = result(
        [seconds, seconds + 0.01], test=COMMAND, params={}, unit="s", better="lower", metric="time"
    )
    return bundle(state=state, results=[measured], raw=f"ran {COMMAND}\n", **fields)


def import_file(client, text, **options):
    sent = {"file": ("results.txt", text.encode())}
    return client.post("/api/v1/imports", data=OPTIONS | options, files=sent)


def hyperfine(*exit_codes):
    times = [0.5 + 0.01 * n for n in range(len(exit_codes))]
    one = {"command": COMMAND, "mean": 0.5, "times": times, "exit_codes": exit_codes}
    return json.dumps({"results": [one]})


FILES = [
    (hyperfine(0, 0, 0), {}),
    (hyperfine(0, 0, 7), {"test": "cart"}),
    ('test,value,unit\n"' + COMMAND.replace('"', '""') + '",3.5,s\n', {"label": "table"}),
]


def test_nothing_of_a_secret_is_stored(client, database):
    upload(client, timed(1, PTI_OFF))
    assert [import_file(client, text, **more).status_code for text, more in FILES] == [201] * 3
    assert not shows_secret(everything_in(database))


def test_stored_tests_lose_their_secrets_and_still_compare(client, database):
    with without_concealing():
        off, _ = upload(client, timed(1, PTI_OFF)), upload(client, timed(2, PTI_ON))
        imported = [import_file(client, text, **more).json()["runs"] for text, more in FILES]
        query = f"machine={off['machine_id']}"
        draft = client.post("/api/v1/studies/draft", json={"query": query}).json()
        draft["sections"].append({"text": "We ran " + COMMAND.replace("_", "\\_")})
        study = client.post("/api/v1/studies", json=draft).json()["slug"]
    assert shows_secret(client.get(f"/s/{study}.md").text)

    with database.write() as connection:
        conceal_stored_names(connection)

    assert upload(client, timed(1, PTI_OFF), status=200)["id"] == off["id"]
    for (text, more), runs in zip(FILES, imported, strict=True):
        assert import_file(client, text, **more).json()["runs"][0]["id"] == runs[0]["id"]
    upload(client, timed(2.02, PTI_ON))
    comparison = client.get(f"/api/v1/compare?{query}").json()
    [row] = comparison["candidates"][0]["tests"]
    assert (row["test"], row["relative"]) == (NAME, pytest.approx(0.5, abs=0.01))
    with database.read() as connection:
        frozen = connection.scalars(select(metadata.tables["permalinks"].c.snapshot)).all()
    assert row["id"] in "".join(frozen)
    assert not shows_secret(client.get(f"/s/{study}.md").text + everything_in(database))

"""Ways to reach PostgreSQL: through a real PgBouncer, and by libpq's URLs."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest

from spectax.model.errors import InputError
from spectax.store.backup.export import export
from spectax.store.backup.restore import restore
from spectax.store.db.connection import Database
from spectax.store.db.migrate import open_database
from spectax.store.db.urls import postgres_options
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, upload
from tests.support.history import ok
from tests.support.pgbouncer import pgbouncer
from tests.support.postgres import Postgres
from tests.support.rows import row_counts


@pytest.fixture(scope="module")
def pooler(postgres):
    with pgbouncer(postgres) as address:
        yield address


def new_pooled_url(postgres, pooler):
    port, _ = pooler
    return postgres.new_database().replace(f":{postgres.port}/", f":{port}/")


@pytest.fixture
def database_url(postgres, pooler):
    url = new_pooled_url(postgres, pooler)
    open_database(url).close()
    return url


def test_everything_works_through_pgbouncer(connect, database, postgres, pooler):
    admin, visitor = connect("admin"), connect(None)

    def work(number):
        state = PTI_ON if number % 2 else PTI_OFF
        document = bundle([100.0 + number], f"m{number % 3}", state, boot_id=str(number))
        run = upload(admin, document)
        assert upload(admin, document, 200)["id"] == run["id"]
        ok(visitor.get("/api/v1/overview"))
        return run

    # Entered, a client keeps one event loop, which uploads need to take their turns.
    with admin, ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(work, range(24)))
    query = f"machine={runs[0]['machine_id']}"
    link = ok(visitor.post("/api/v1/permalinks", json={"query": query}))["url"]
    for address in ("/", "/healthz", "/metrics", link, f"{link}.svg"):
        assert visitor.get(address).status_code == 200
    assert admin.post(f"/api/v1/runs/{runs[1]['id']}/purge").is_success

    archive = io.BytesIO()
    export(database, archive)
    archive.seek(0)
    with closing(open_database(new_pooled_url(postgres, pooler))) as copy:
        restore(copy, archive)
        assert row_counts(copy)["runs"] == 23


def port_reached(url):
    with closing(Database(url)) as database, database.connect() as connection:
        return connection.exec_driver_sql("SELECT inet_server_port()").scalar_one()


def test_the_second_host_takes_over_from_the_first(postgres):
    with Postgres() as first:
        hosts = f"127.0.0.1:{first.port},127.0.0.1:{postgres.port}"
        url = f"postgresql://spectax@{hosts}/postgres?target_session_attrs=read-write"
        assert port_reached(url) == first.port
        first.stop()
        assert port_reached(url) == postgres.port


def test_a_socket_folder_may_stand_for_the_host(postgres, pooler):
    port, folder = pooler
    url = f"postgresql://spectax@{quote(folder, safe='')}:{port}/postgres"
    assert port_reached(url) == postgres.port


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgres://a,b/x", {"host": "a,b", "dbname": "x"}),
        ("postgresql://me:p%40ss@a,b:2/x", {"host": "a,b", "port": ",2", "password": "p@ss"}),
        ("postgresql://[::1],[::2]/x", {"host": "::1,::2", "dbname": "x"}),
        ("postgresql:///x?host=a,b&port=7", {"host": "a,b", "port": "7"}),
        ("postgresql://%2Frun%2Fpg/x", {"host": "/run/pg", "dbname": "x"}),
        ("postgresql://me:a,b%2Fc%25@db/x", {"host": "db", "password": "a,b/c%"}),
    ],
)
def test_what_the_driver_is_told(url, expected):
    options = postgres_options(url)
    assert {name: options[name] for name in expected} == expected


@pytest.mark.parametrize("rest", ["@a,b/x?nonsense=1", "/2@db/x", "%@db/x"])
def test_a_wrong_url_is_refused_without_its_password(rest):
    with pytest.raises(InputError, match="DATABASE_URL") as refusal:
        Database(f"postgresql://me:hunter2{rest}")
    assert "hunter2" not in str(refusal.value)

"""Real servers and a real PostgreSQL, killed while they work."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from spectax.store.db.connection import Database
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result, upload
from tests.support.history import ok
from tests.support.postgres import Postgres, free_port
from tests.support.proxy import proxy
from tests.support.rows import row_counts
from tests.support.server import Server

CLIENTS, EACH, TESTS = 16, 8, 20


def document(number):
    results = [result([number + 1.5, test + 0.25], test=f"t{test}") for test in range(TESTS)]
    return bundle(name=f"m{number % 4}", boot_id=str(number), results=results)


class Crowd:
    """Clients that each send their bundles, and send again whatever is not acknowledged."""

    def __init__(self, server):
        self.acknowledged, self.failures = {}, []
        self.under_way, self.disturbed = threading.Event(), threading.Event()
        self._pool = ThreadPoolExecutor(CLIENTS)
        clients = [server.client() for _ in range(CLIENTS)]
        self._work = [self._pool.submit(self._send, *each) for each in enumerate(clients)]

    def _send(self, index, client):
        with client:
            for number in range(index * EACH, (index + 1) * EACH):
                self.acknowledged[number] = self._deliver(client, number)
                if len(self.acknowledged) >= 2 * CLIENTS:
                    self.under_way.set()

    def _deliver(self, client, number):
        for _ in range(600):
            try:
                reply = client.post("/api/v1/runs", json=document(number))
                if reply.is_success:
                    return reply.json()["id"]
                self.failures.append((reply.status_code, reply.headers.get("retry-after")))
            except httpx.TransportError:
                self.failures.append("no answer")
            self.disturbed.set()
            time.sleep(0.2)
        raise TimeoutError(f"bundle {number} was never acknowledged")

    def finish(self):
        with self._pool:
            for work in self._work:
                work.result()


def assert_each_is_there_once_and_whole(server, crowd):
    with server.client() as client:
        for number, run in crowd.acknowledged.items():
            stored = ok(client.get(f"/api/v1/runs/{run}/bundle"))["results"]
            assert stored == [{**sent, "primary": True} for sent in document(number)["results"]]
    with closing(Database(server.database_url)) as database:
        counts = row_counts(database)
    total = CLIENTS * EACH
    assert (counts["runs"], counts["results"], counts["machines"]) == (total, total * TESTS, 4)


def test_killing_the_server_loses_and_doubles_nothing(postgres_url):
    with Server(postgres_url, "--workers", "2") as server:
        crowd = Crowd(server)
        assert crowd.under_way.wait(120)
        server.kill()
        server.start()
        crowd.finish()
        assert set(crowd.failures) == {"no answer"}
        assert_each_is_there_once_and_whole(server, crowd)


def test_stopping_the_database_gives_503_and_the_server_recovers():
    with Postgres(durable=True) as postgres, Server(postgres.url()) as server:
        crowd = Crowd(server)
        assert crowd.under_way.wait(120)
        postgres.stop()
        assert crowd.disturbed.wait(60)
        with server.client("") as client:
            for path in ("/healthz", "/", "/api/v1/runs"):
                reply = client.get(path)
                assert (reply.status_code, reply.headers["retry-after"]) == (503, "2")
        postgres.start()
        crowd.finish()
        assert set(crowd.failures) == {(503, "2")}
        assert_each_is_there_once_and_whole(server, crowd)


def test_several_workers_share_sqlite_and_their_metrics_add_up(tmp_path):
    with Server(f"sqlite:///{tmp_path}/shared.db", "--workers", "3") as server:
        crowd = Crowd(server)
        with server.client("") as reader:
            while not crowd.under_way.is_set():
                assert reader.get("/").status_code == 200
            crowd.finish()
            metrics = reader.get("/metrics").text
        assert crowd.failures == []
        assert_each_is_there_once_and_whole(server, crowd)
        assert f'spectax_runs_total{{outcome="stored"}} {CLIENTS * EACH}.0' in metrics
        assert "locked" not in server.log
        assert server.token not in server.log
        assert server.log.count("POST /api/v1/runs 201") == CLIENTS * EACH


def test_a_proxy_on_the_servers_host_does_not_open_it_to_strangers(sqlite_url, tmp_path):
    port = free_port()
    with Server(sqlite_url) as server, proxy(tmp_path, port, [server.port]) as trust:
        with server.client("") as direct:
            assert direct.get("/").status_code == 200
        with httpx.Client(verify=trust, trust_env=False) as stranger:
            for location in ("spectax", "bare"):
                assert stranger.get(f"https://127.0.0.1:{port}/{location}/").status_code == 401


def test_two_servers_behind_a_tls_proxy_act_as_one(postgres, tmp_path):
    url, port = postgres.new_database(), free_port()
    public = f"https://127.0.0.1:{port}/spectax"
    one, two = (Server(url, SPECTAX_PUBLIC_URL=public) for _ in range(2))
    one.start(wait=False)
    two.start(wait=False)
    with one, two, proxy(tmp_path, port, [one.port, two.port]) as trust:
        one.wait_until_ready()
        two.wait_until_ready()
        headers = {"Authorization": f"Bearer {one.token}"}
        documents = [
            bundle([mean + boot / 100], state=state, boot_id=f"{mean}-{boot}")
            for boot in range(8)
            for state, mean in ((PTI_OFF, 100), (PTI_ON, 90))
        ]
        front = httpx.Client(
            base_url=public, verify=trust, headers=headers, timeout=60, trust_env=False
        )
        with front, ThreadPoolExecutor(16) as pool, one.client() as a, two.client() as b:
            runs = list(pool.map(lambda sent: upload(front, sent), documents))
            assert len({run["machine_id"] for run in runs}) == 1
            assert all("POST /api/v1/runs 201" in server.log for server in (one, two))
            query = f"machine={runs[0]['machine_id']}"

            def shown():
                paths = (f"/api/v1/compare?{query}", "/api/v1/workloads/oltp", "/api/v1/overview")
                first, second = ([ok(client.get(path)) for path in paths] for client in (a, b))
                assert first == second
                return first

            before = shown()
            assert before[0]["candidates"][0]["tests"][0]["relative"] == pytest.approx(
                0.9, abs=1e-3
            )
            ok(a.delete(f"/api/v1/runs/{runs[1]['id']}"))
            assert all(old != new for old, new in zip(before, shown(), strict=True))

            link = ok(front.post("/api/v1/permalinks", json={"query": query}))["url"]
            assert link.startswith(f"{public}/c/")
            assert f'content="{link}.png"' in front.get(link).text
            signed_in = front.post("/sign-in", data={"token": one.token})
            assert "Secure" in signed_in.headers["set-cookie"]

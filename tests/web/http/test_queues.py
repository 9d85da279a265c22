import threading
from concurrent.futures import ThreadPoolExecutor

from spectax.views.comparison import ComparisonView
from tests.support.bundles import bundle, upload, upload_pair

READERS = 45
"""More than a worker has threads, or connections to the database."""


def test_views_take_turns_while_light_requests_go_on(client, monkeypatch):
    query = f"machine={upload_pair(client)[0][0]['machine_id']}"
    began, may_end = threading.Event(), threading.Event()
    load, loading, at_once = ComparisonView.__init__, [], []

    def slow_load(view, *arguments):
        loading.append(view)
        at_once.append(len(loading))
        began.set()
        assert may_end.wait(120)
        load(view, *arguments)
        loading.pop()

    monkeypatch.setattr(ComparisonView, "__init__", slow_load)
    paths = ["/compare", "/compare.csv", "/api/v1/compare"] * (READERS // 3)
    # Entering the client gives all its requests one event loop, as a worker has.
    with client, ThreadPoolExecutor(READERS) as pool:
        readers = [pool.submit(client.get, f"{path}?{query}") for path in paths]
        try:
            assert began.wait(120)
            upload(client, bundle(name="meanwhile"))
            for path in ("/healthz", "/metrics", "/", "/api/v1/search?q=db", "/api/v1/runs"):
                assert client.get(path).status_code == 200
        finally:
            may_end.set()
        assert {reader.result().status_code for reader in readers} == {200}
    assert at_once == [1] * READERS


def test_a_view_that_fails_gives_up_its_turn(client):
    with client:
        assert [client.get("/compare?machine=unknown").status_code for _ in range(2)] == [404, 404]

import re

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select
from starlette.testclient import TestClient

from spectax.store.db.tables import tokens
from spectax.store.tokens import revoke_token
from tests.support.bundles import bundle, upload, upload_pair
from tests.support.history import OPTIONS, TABLE, ok

OWN_PAGE = {"Origin": "http://testserver"}


def routes(client, filler="0a"):
    """Every method and address in the route table."""
    found = [
        (method, re.sub(r"\{.*?\}", filler, route.path))
        for route in iter_route_contexts(client.app.routes)
        for method in getattr(route, "methods", None) or ["GET"]
    ]
    assert len(found) > 40
    return found


def secret_of(client):
    return client.headers["authorization"].removeprefix("Bearer ")


def visitor(connect, peer="127.0.0.1", host="localhost:8000", header=None, **settings):
    """A client with no token, of a server that has the default settings."""
    app = connect(None, **{"private": None, **settings}).app
    headers = {"Host": host} | ({header: "127.0.0.1"} if header else {})
    return TestClient(app, client=(peer, 50000), headers=headers)


def test_by_default_only_a_direct_local_client_reads_without_a_token(connect):
    def status(**request):
        return visitor(connect, **request).get("/api/v1/machines").status_code

    for local in (
        {},
        {"host": "127.0.0.1"},
        {"peer": "::1", "host": "[::1]:8000"},
        {"peer": "::ffff:127.0.0.1"},
        {"peer": "192.0.2.1", "host": "lab.example", "private": False},
    ):
        assert status(**local) == 200, local
    for stranger in (
        {"peer": "192.0.2.1"},
        {"host": "lab.example"},
        {"host": "localhost.lab.example"},
        {"host": "127.0.0.1.lab.example:8000"},
        {"host": ""},
        {"public_url": "http://localhost:8000"},
        {"private": True},
        *({"header": name} for name in ("Forwarded", "X-Forwarded-For", "X-Real-IP", "Via")),
    ):
        assert status(**stranger) == 401, stranger


def test_by_default_a_stranger_opens_shared_links_and_nothing_else(connect, client):
    machine = upload_pair(client)[0][0]["machine_id"]
    chart = ok(client.post("/api/v1/permalinks", json={"query": f"machine={machine}"}))["url"]
    manuscript = {"title": "PTI", "sections": [{"permalink": chart}]}
    study = ok(client.post("/api/v1/studies", json=manuscript))["url"]
    stranger = visitor(connect, peer="192.0.2.1")
    for link in (chart, f"{chart}.svg", f"{chart}.json", study, f"{study}.html"):
        assert stranger.get(link).status_code == 200
    assert 'role="search"' not in stranger.get(chart).text
    statuses = {
        (path.split("/")[1], stranger.request(method, path).status_code)
        for method, path in routes(stranger)
    }
    open_to_all = {folder for folder, status in statuses if status != 401}
    assert open_to_all == {"healthz", "sign-in", "static", "c", "s"}
    assert "spectax token create" in stranger.get("/").text
    ok(connect("admin").delete(f"/api/v1/permalinks/{chart.rpartition('/')[2]}"))
    assert stranger.get(chart).status_code == 410


def test_only_token_holders_see_the_names_of_tokens(connect):
    uploader = connect(name="ann-at-lab")
    imported = ok(uploader.post("/api/v1/imports", data=OPTIONS, files={"file": TABLE}))
    run, upload_id = imported["runs"][0]["id"], imported["upload_id"]
    ok(uploader.delete(f"/api/v1/uploads/{upload_id}"))
    for page in (f"/runs/{run}", f"/uploads/{upload_id}"):
        for path in (page, f"/api/v1{page}"):
            reply = connect(None).get(path)
            assert (reply.status_code, "ann-at-lab" in reply.text) == (200, False)
            assert "ann-at-lab" in connect("read").get(path).text


def test_a_private_server_closes_every_route(connect):
    machine = upload_pair(connect())[0][0]["machine_id"]
    slug = ok(connect().post("/api/v1/permalinks", json={"query": f"machine={machine}"}))["slug"]
    anonymous = connect(None, private=True)
    for filler in (machine, slug):
        open_to_all = {
            path.split("/")[1]
            for method, path in routes(anonymous, filler)
            if anonymous.request(method, path).status_code != 401
        }
        assert open_to_all == {"healthz", "sign-in", "static"}
    for end in (".json", ".csv", ".md", ".svg", ".png"):
        assert anonymous.get(f"/c/{slug}{end}").status_code == 401
        assert connect("read", private=True).get(f"/c/{slug}{end}").status_code == 200


@pytest.mark.parametrize(("role", "status"), [(None, 401), ("read", 403)])
def test_every_write_but_sharing_needs_a_token_that_may_write(connect, role, status):
    client = connect(role)
    allowed = {
        path
        for method, path in routes(client)
        if method not in ("GET", "HEAD") and client.request(method, path).status_code != status
    }
    # A draft only makes permalinks and a preview stores nothing; both come before a sign-in.
    sharing = {"/api/v1/permalinks", "/api/v1/studies/draft", "/api/v1/studies/preview"}
    assert allowed - {"/sign-in"} == {*sharing, "/sign-out"}


def test_admin_routes_refuse_an_upload_token(client):
    paths = client.get("/openapi.json").json()["paths"]
    statuses = [
        client.request(method, re.sub(r"\{.*?\}", "0a", path)).status_code
        for path, operations in paths.items()
        for method, operation in operations.items()
        if "admin" in operation.get("tags", ())
    ]
    assert len(statuses) >= 8
    assert set(statuses) == {403}


def test_tokens_are_stored_hashed(client, database):
    with database.read() as connection:
        assert secret_of(client)[4:] not in str(connection.execute(select(tokens)).all())


def test_revoking_ends_the_token_and_its_sessions_at_once(connect, database):
    client, browser = connect(name="leaver", private=True), connect(None, private=True)
    signed_in = browser.post("/sign-in", data={"token": secret_of(client)}, follow_redirects=False)
    cookie = signed_in.headers["set-cookie"]
    assert "httponly" in cookie.lower()
    assert "samesite=lax" in cookie.lower()
    assert secret_of(client) not in cookie
    assert client.get("/").status_code == browser.get("/").status_code == 200
    revoke_token(database, "leaver")
    assert client.get("/").status_code == browser.get("/").status_code == 401


def test_a_cookie_writes_only_from_our_own_pages(connect):
    browser, form = connect(None), {"token": secret_of(connect())}
    foreign = {"Origin": "https://other.example"}
    assert browser.post("/sign-in", data=form, headers=foreign).status_code == 403
    browser.post("/sign-in", data=form, headers=OWN_PAGE)
    for headers in ({}, foreign, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site", **OWN_PAGE}):
        assert browser.post("/api/v1/runs", json=bundle(), headers=headers).status_code == 403
    assert browser.post("/api/v1/runs", json=bundle(), headers=OWN_PAGE).status_code == 201


def test_a_public_chart_is_open_nameless_and_can_be_taken_down(connect):
    uploader, anonymous = connect(private=True), connect(None, private=True)
    machine = upload_pair(uploader, "vault-7")[0][0]["machine_id"]
    upload(uploader, bundle([999], "vault-7", environment={"pghost": "10.9.8.7"}))
    upload(uploader, bundle([998], "vault-7", environment={"pghost": "10.9.8.6"}))
    asked = {"query": f"machine={machine}", "public": True}
    assert connect("read", private=True).post("/api/v1/permalinks", json=asked).status_code == 403
    slug = ok(uploader.post("/api/v1/permalinks", json=asked))["slug"]
    for end in ("", ".json", ".csv", ".md", ".svg"):
        reply = anonymous.get(f"/c/{slug}{end}")
        assert reply.status_code == 200
        assert not re.search(r"vault-7|10\.9\.8", reply.text + str(reply.headers))
    assert "“pghost” varies." in anonymous.get(f"/c/{slug}.json").text
    ok(connect("admin").delete(f"/api/v1/permalinks/{slug}"))
    assert anonymous.get(f"/c/{slug}").status_code == 410


def test_every_answer_has_the_policy_and_a_request_id(client):
    for path in ("/", "/nothing", "/api/v1/runs", "/docs"):
        headers = client.get(path).headers
        assert "script-src 'self';" in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"
        assert len(headers["x-request-id"]) == 16
    assert client.get("/api/v1/x", headers={"X-Request-ID": "a-1"}).json()["request_id"] == "a-1"


@pytest.mark.parametrize("forwarded", ["", "/tools/spectax"])
def test_links_come_from_the_public_address(connect, forwarded):
    client = connect(public_url="https://lab.example/tools/spectax/")
    run = ok(client.post(f"{forwarded}/api/v1/runs", json=bundle()))
    assert run["url"] == f"https://lab.example/tools/spectax/runs/{run['id']}"
    page = client.get(f"{forwarded}/runs/{run['id']}").text
    links = re.findall(r'(?:href|src|action)="(/[^"]*)"', page)
    assert links
    assert all(link.startswith("/tools/spectax/") for link in links)
    upload(connect(), bundle(), status=200)

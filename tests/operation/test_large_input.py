"""A real server whose memory is capped at 1 GB."""

import gzip
import io
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest

from tests.support.bundles import PTI_ON, bundle, result, upload
from tests.support.history import OPTIONS
from tests.support.markdown import GROWING_MARKDOWN
from tests.support.server import SPECTAX, Server

LIMIT = 32 * 2**20


@pytest.fixture(scope="module")
def server(postgres, migrated_postgres):
    capped = ("prlimit", f"--data={2**30}", *SPECTAX)
    url = postgres.new_database(migrated_postgres)
    with Server(url, command=capped, SPECTAX_MAX_STALL_SECONDS="5") as running:
        yield running


def filled(start, item, end):
    return start + item * ((LIMIT - 1000) // len(item)) + end


def test_what_is_past_a_limit_is_refused_by_name(server):
    with server.client() as client:
        for body, status, limit in (
            (b" " * (LIMIT + 1), 413, "MAX_BODY_BYTES"),
            (iter([b" " * 2**20] * 33), 413, "MAX_BODY_BYTES"),
            (filled(b'{"results": [{"samples": [', b"1,", b"1]}]}"), 422, "MAX_SAMPLES"),
            (filled(b'{"results": [', b"{},", b"{}]}"), 422, "MAX_RESULTS"),
            (filled(b'{"raw": [', b'"",', b'""]}'), 422, "MAX_RESULTS"),
            (filled(b"", b"[", b""), 422, "MAX_NESTING"),
            (json.dumps(bundle(name="n" * (LIMIT - 1000))), 422, "MAX_NAME_LENGTH"),
            (json.dumps(bundle(environment={n: [] for n in range(600_000)})), 422, "MAX_ENTRIES"),
            (json.dumps(bundle(**{str(n): 0 for n in range(900_000)})), 422, "MAX_ENTRIES"),
        ):
            reply = client.post("/api/v1/runs", content=body)
            assert (reply.status_code, limit in reply.text) == (status, True), reply.text
        packed = gzip.compress(b" " * 8 * LIMIT, 1)
        reply = client.post("/api/v1/runs", content=packed, headers={"Content-Encoding": "gzip"})
        assert (reply.status_code, "after gunzip" in reply.text) == (413, True)
        table = filled(b"test,value,unit\n", b"a,1,s\n", b"")
        reply = client.post("/api/v1/imports", data=OPTIONS, files={"file": table})
        assert (reply.status_code, "MAX_SAMPLES" in reply.text) == (422, True), reply.text


def test_a_studys_preview_is_in_step_with_its_text(server):
    tables = GROWING_MARKDOWN["short rows"].split("\n\n")
    with server.client("") as stranger:
        for texts in (*([text] for text in GROWING_MARKDOWN.values()), tables):
            study = {"title": "T", "sections": [{"text": text} for text in texts]}
            reply = stranger.post("/api/v1/studies/preview", json=study)
            assert (reply.status_code, len(reply.content) < 200_000) == (200, True)


def test_a_folders_paths_cost_no_more_than_their_length(server):
    with server.client() as client:

        def select(paths):
            return client.post(
                "/api/v1/imports/select", json={"pattern": "**/*.log", "paths": paths}
            )

        refused = select(["a/" * 20_000 + "x.log"])
        assert (refused.status_code, "100 folders" in refused.text) == (422, True)
        paths = [f"{n}/{'a/' * 98}x.log" for n in range(25_000)]
        assert select([*paths, "7/a/lscpu", "7/b/lscpu"]).json()["beside"] == ["7/a/lscpu"]
        packed = gzip.compress(filled(b'{"paths": [', b"{},", b"{}]}"), 1)
        for sender, status in ((client, 422), (server.client(""), 401)):
            headers = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
            reply = sender.post("/api/v1/imports/select", content=packed, headers=headers)
            assert reply.status_code == status


def test_a_small_workbook_is_read_or_refused_by_what_it_holds(server):
    def imported(rows):
        head = '<row><c t="inlineStr"><is><t>value</t></is></c></row><row><c><v>1</v></c></row>'
        template, data = io.BytesIO(), io.BytesIO()
        openpyxl.Workbook().save(template)
        with ZipFile(template) as empty, ZipFile(data, "w", ZIP_DEFLATED) as book:
            for name in empty.namelist():
                cells = f"<sheetData>{head}{rows}".encode()
                book.writestr(name, empty.read(name).replace(b"<sheetData>", cells))
        with server.client() as client:
            files = {"file": data.getvalue()}
            return client.post(
                "/api/v1/imports", data={**OPTIONS, "unit": "s", "test": "t"}, files=files
            )

    numbers = range(3, 5000)
    empty_cells = "".join(f'<row r="{n}"><c r="XFD{n}"/></row>' for n in numbers)
    values = "".join(f'<row r="{n}"><c r="XFD{n}"><v>1</v></c></row>' for n in numbers)
    assert imported(empty_cells).status_code == 201
    assert "cell XFD3" in imported(values).text
    assert "100 times its size" in imported(f"<row>{'<c/>' * 7_000_000}</row>").text


def test_the_largest_uploads_fit_even_when_they_come_together(server):
    samples = [1000 + n / 7 for n in range(100)]
    results = [result(samples, test=f"t{n}") for n in range(10_000)]
    documents = [
        bundle(results=results),
        bundle(results=results, state=PTI_ON, raw="x" * 9_000_000),
    ]
    with server.client() as client, ThreadPoolExecutor(2) as pool:
        first, _ = pool.map(lambda document: upload(client, document), documents)
        for address in (first["url"], first["compare_url"], "/"):
            assert client.get(address).status_code == 200


def test_stalled_uploads_hold_up_nobody_and_are_dropped(server):
    head = (
        f"POST /api/v1/runs HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {server.token}\r\n"
        "Content-Length: 1000\r\n\r\n{"
    )
    with ExitStack() as stack, server.client() as client:
        # More than there are threads or database connections.
        stalled = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=60))
            for _ in range(60)
        ]
        for connection in stalled:
            connection.sendall(head.encode())
        upload(client, bundle(name="prompt"))
        assert {connection.recv(12) for connection in stalled} == {b"HTTP/1.1 408"}
        assert server.log.index("POST /api/v1/runs 408") > server.log.rindex(
            "POST /api/v1/runs 201"
        )

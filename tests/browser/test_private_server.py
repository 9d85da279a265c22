"""A private server behind nginx, with TLS and under a path prefix."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import drawn, follow, press_share, serious_findings, watched_page
from tests.support.bundles import PTI_ON, bundle, upload, upload_pair
from tests.support.postgres import free_port
from tests.support.proxy import proxy
from tests.support.server import Server


@pytest.fixture(scope="module")
def site(postgres, migrated_postgres, tmp_path_factory):
    port, database = free_port(), postgres.new_database(migrated_postgres)
    address = f"https://127.0.0.1:{port}/spectax"
    with (
        Server(database, SPECTAX_PRIVATE="1", SPECTAX_PUBLIC_URL=address) as server,
        proxy(tmp_path_factory.mktemp("nginx"), port, [server.port]),
        server.client() as client,
    ):
        yield server, client, address


def visit(browser, address):
    return watched_page(browser, address, refusals=[401], ignore_https_errors=True)


def sign_in(page, address, token):
    assert page.goto(address).status == 401
    page.get_by_label("Token").fill(token)
    with page.expect_event("load"):
        page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    assert page.url == address


def test_signing_in_sharing_and_making_a_chart_public(browser, site):
    server, client, address = site
    with visit(browser, address) as page:
        sign_in(page, upload_pair(client, "vault-7")[0][0]["compare_url"], server.token)
        [cookie] = page.context.cookies()
        assert (cookie["httpOnly"], cookie["secure"], cookie["path"]) == (True, True, "/spectax")
        expect(drawn(page)).to_contain_text("90.0%")
        private = press_share(page)
        page.get_by_role("button", name="Make public").click()
        expect(page.locator("#shared")).to_contain_text("If you publish")
        expect(page.locator("#shared dl")).to_contain_text("pgbench select-only")
        public = press_share(page, "Publish")
        assert private != public
        assert public.startswith(f"{address}/c/")

        follow(page, "Upload")
        table = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"test,value,unit\nbuild,9,s\n"}
        page.locator("#files").set_input_files(table)
        expect(page.locator("#understood")).to_contain_text("Read as csv")

        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        assert page.goto(private).status == 401
        assert page.goto(public).status == 200
        expect(drawn(page)).to_contain_text("90.0%")
        assert "vault" not in page.content()
        assert page.locator("header a, header form").count() == 0
        assert page.request.get(f"{public}.png").status == 200


def test_an_admin_curates_from_the_pages(browser, site):
    server, client, address = site
    upload_pair(client, "db-02")
    run = upload(client, bundle(name="db-02", state=PTI_ON, label="typo", raw="tps = 101"))
    with visit(browser, address) as page:
        page.on("dialog", lambda dialog: dialog.accept())

        def press(button, outcome):
            with page.expect_event("load"):
                page.get_by_role("button", name=button, exact=True).last.click()
            expect(page.locator("main")).to_contain_text(outcome)

        sign_in(page, run["machine_url"], server.new_token("admin"))
        assert serious_findings(page) == []
        page.get_by_label("Machine's name").fill("db-03")
        press("Rename machine", "db-03")
        page.get_by_label("Label of typo").fill("mended")
        press("Rename", "Label of mended")
        page.get_by_role("button", name="Join…").last.click()
        page.get_by_role("dialog").get_by_label("that stays").select_option(index=1)
        press("Join for good", "2 configurations")
        press("Pin as baseline", "pinned baseline")
        press("Unpin", re.compile("^(?!.*pinned baseline)", re.DOTALL))

        page.goto(run["url"])
        raw = page.get_by_role("link", name="output").get_attribute("href")
        assert page.request.get(raw).text() == "tps = 101"
        press("Withdraw", "Withdrawn.")
        press("Restore", "restore, by admin")
        press("Purge", "Performance left under mitigations")
        assert client.get(f"/api/v1/runs/{run['id']}").status_code == 410


def test_back_after_signing_out_does_not_show_the_private_page(browser, site):
    server, client, address = site
    run = upload(client, bundle(name="vault-9"))
    with visit(browser, address) as page:
        sign_in(page, run["machine_url"], server.token)
        expect(page.locator("main")).to_contain_text("vault-9")
        with page.expect_event("load"):
            page.get_by_role("button", name="Sign out").click()
        page.go_back()
        assert page.url == run["machine_url"]
        assert "vault-9" not in page.content()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

"""Share and Download, when the page is out of date or the browser was signed out."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import press_share, watched_page
from tests.support.bundles import PTI_ON, bundle, upload, upload_pair
from tests.support.server import Server


@pytest.fixture(scope="module")
def site(postgres, migrated_postgres):
    with (
        Server(postgres.new_database(migrated_postgres), SPECTAX_PRIVATE="1") as server,
        server.client() as client,
    ):
        yield server, client


@pytest.fixture
def page(browser, site):
    server, _ = site
    with watched_page(browser, server.url, refusals=[401, 409, 422]) as opened:
        opened.goto(f"{server.url}/sign-in")
        sign_in(opened, server)
        yield opened


def sign_in(page, server):
    page.get_by_label("Token").fill(server.token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_share_says_that_the_view_changed(page, site):
    _, client = site
    page.goto(upload_pair(client, "changing")[0][0]["compare_url"])
    upload(client, bundle([500, 501], name="changing", state=PTI_ON, boot_id="later"))
    page.get_by_role("button", name="Share", exact=True).click()
    expect(page.locator("#shared")).to_contain_text("Nothing was shared, because this view has")
    expect(page.locator("#permalink")).to_be_hidden()
    press_share(page, "Share the new numbers")
    expect(page.locator("#shared")).to_contain_text("newer numbers than this page shows")


def test_a_title_that_is_too_long_can_be_corrected(page, site):
    page.goto(upload_pair(site[1], "titled")[0][0]["compare_url"])
    untitled = press_share(page)
    page.get_by_label("Title").fill("x" * 501)
    page.get_by_label("Title").press("Enter")
    expect(page.locator("#shared")).to_contain_text("SPECTAX_MAX_NAME_LENGTH")
    page.get_by_label("Title").fill("Short")
    page.get_by_label("Title").press("Enter")
    expect(page.locator("#permalink")).not_to_have_value(untitled)


def test_the_panel_says_who_can_open_the_link_that_it_shows(page, site):
    page.goto(upload_pair(site[1], "published")[0][0]["compare_url"])
    status, make_public = page.locator("#shared [role=status]"), page.locator("#preview")
    private = press_share(page)
    make_public.click()
    page.locator("#keep-private").click()
    expect(status).to_contain_text("only for those who sign in")
    expect(page.locator("#permalink")).to_have_value(private)
    make_public.click()
    assert press_share(page, "Publish") != private
    expect(status).to_contain_text("This link is public")
    expect(make_public).to_be_hidden()
    page.get_by_label("Title").fill("For everyone")
    page.get_by_label("Title").press("Enter")
    expect(page.get_by_role("button", name="Publish")).to_be_visible()


def test_two_tabs_keep_a_draft_each_and_studies_lists_them(page, site):
    server, _ = site
    other_tab = page.context.new_page()
    page.goto(f"{server.url}/studies/new")
    page.get_by_label("Title").fill("Begun")
    other_tab.goto(page.url)
    expect(other_tab.get_by_label("Title")).to_have_value("Begun")
    page.get_by_label("Title").fill("First")
    other_tab.get_by_label("Title").fill("Second")
    page.get_by_label("Section 1", exact=True).fill("Words.")
    for tab, title in ((page, "First"), (other_tab, "Second")):
        tab.reload()
        expect(tab.get_by_label("Title")).to_have_value(title)

    other_tab.goto(f"{server.url}/shared")
    drafts = other_tab.locator("#drafts a")
    expect(drafts).to_have_text(["First", "Second"])
    page.locator("#public").check()
    page.locator("#publish-study").dblclick(delay=300)
    expect(page.locator("#reading")).to_be_visible()
    page.locator("#publish-study").click()
    page.wait_for_url("**/s/*")
    expect(drafts).to_have_text(["Second"])
    drafts.click()
    expect(other_tab.get_by_label("Title")).to_have_value("Second")


def test_sharing_the_second_page_opens_the_second_page(page, site):
    server, client = site
    for number in range(51):
        upload_pair(client, f"node-{number}", boots=1)
    page.goto(f"{server.url}/workloads/oltp?page=2")
    page.goto(press_share(page))
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("Page 2 of 2")


def test_after_a_sign_out_elsewhere_share_and_download_offer_to_sign_in(page, site):
    server, client = site
    address = upload_pair(client, "signed-out")[0][0]["compare_url"]
    page.goto(address)
    other_tab = page.context.new_page()
    other_tab.goto(address)
    other_tab.get_by_role("button", name="Sign out").click()
    expect(other_tab.get_by_role("heading", name="Sign in")).to_be_visible()

    page.get_by_role("button", name="Share", exact=True).click()
    expect(page.locator("#shared").get_by_role("link", name="Sign in")).to_be_visible()
    page.get_by_text("Download", exact=True).click()
    page.get_by_role("link", name="Markdown").click()
    page.locator(".menu").get_by_role("link", name="Sign in").click()
    sign_in(page, server)
    assert page.url == address

    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Markdown").click()
    assert saved.value.suggested_filename == "signed-out-oltp-compare.md"
    assert "90.0%" in saved.value.path().read_text()

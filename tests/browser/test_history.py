"""A history, as someone who measures every night looks into it."""

from playwright.sync_api import expect

from tests.support.browser import NARROW, drawn, follow, hidden_content
from tests.web.pages.test_history import measure


def test_a_point_opens_its_runs_and_a_step_leads_to_the_runs_since(page, api):
    for night in range(9):
        levels = {"off": 1, "pti": 0.99 if night < 6 else 0.75}
        replies = measure(api, night, "6.9.0", levels, name="nightly-01")
    page.goto(f"compare/history?machine={replies[0]['machine_id']}")
    expect(page.get_by_text("On 2025-03-07, OLTP with “pti” fell")).to_be_visible()

    with page.expect_event("load"):
        drawn(page).get_by_role("link").nth(8).click()
    opened = page.locator("#point")
    expect(opened).to_contain_text("The runs of 2025-03-09")
    links = opened.locator("dd a").evaluate_all("links => links.map(link => link.href)")
    assert [link.partition("?")[0] for link in links] == [reply["url"] for reply in replies]

    page.set_viewport_size(NARROW)
    follow(page, "Close")
    drawn(page)
    assert hidden_content(page) == []
    follow(page, "Compare the runs since")
    expect(page.get_by_label("Summary")).to_contain_text("3 boots")

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    NARROW,
    follow,
    hidden_content,
    section,
    serious_findings,
    watched_page,
)
from tests.support.bundles import bundle, upload
from tests.support.history import ok
from tests.support.upload_page import sign_in


def labelled(api, name, label, mean):
    """Three boots of a configuration that has only a label. Gives the last reply."""
    for boot in range(3):
        reply = upload(api, bundle([mean + boot], name, {}, label, boot_id=f"{label}{boot}"))
    return reply


@pytest.fixture
def admin_page(browser, server):
    with watched_page(browser, server.url, refusals=[422], viewport=NARROW) as page:
        sign_in(page, server.new_token("admin"), "/upload")
        yield page


def test_join_names_both_sides_preselects_nothing_and_doubts_unlike_numbers(admin_page, api):
    labelled(api, "joined", "pti off", 1000)
    labelled(api, "joined", "pti on", 900)
    admin_page.goto(labelled(api, "joined", "pti of", 1000.5)["machine_url"])
    admin_page.get_by_role("button", name="Join…").last.click()
    dialog = admin_page.get_by_role("dialog")
    choice, join = dialog.get_by_label("that stays"), dialog.get_by_role("button", name="Join")
    expect(choice).to_have_value("")
    expect(join).to_be_disabled()
    choice.select_option(label="pti on")
    expect(dialog).to_contain_text(
        "“pti of” (3 runs) is pooled with “pti on” (3 runs). “pti on” stays"
    )
    expect(dialog).to_contain_text("clearly differ: in “oltp”, “pti of” runs at 111.2% of “pti on”")
    assert hidden_content(admin_page) == []
    assert serious_findings(admin_page) == []
    choice.select_option(label="pti off")
    expect(dialog).to_contain_text("“pti off” stays")
    expect(dialog).not_to_contain_text("clearly differ")
    join.click()
    expect(admin_page.locator("#configurations")).to_contain_text("2 configurations")
    admin_page.get_by_role("button", name="Free the label “pti of”").click()
    expect(admin_page.locator("#administration")).not_to_contain_text("still join it")


def test_two_machines_are_merged_and_flags_are_stated_for_by_mitigation(admin_page, api):
    kept = labelled(api, "merged", "before", 1000)
    admin_page.goto(labelled(api, "MERGED", "after", 900)["machine_url"])
    admin_page.get_by_role("button", name="Merge into another").click()
    dialog = admin_page.get_by_role("dialog")
    dialog.get_by_label("that stays").select_option(kept["machine_id"])
    expect(dialog).to_contain_text("“MERGED” gives its 3 runs to “merged”, which stays")
    with admin_page.expect_event("load"):
        dialog.get_by_role("button", name="Merge for good").click()
    expect(admin_page.get_by_role("heading", level=1)).to_have_text("merged")

    admin_page.get_by_label("Flags of before").fill("pti=of")
    admin_page.keyboard.press("Enter")
    expect(admin_page.get_by_role("alert")).to_contain_text("did you mean")
    for label, flags in (("before", "pti=off"), ("after", "pti=on")):
        admin_page.get_by_label(f"Flags of {label}").fill(flags)
        with admin_page.expect_event("load"):
            admin_page.keyboard.press("Enter")
    expect(admin_page.locator("#configurations")).to_contain_text("flags stated by an admin")
    follow(admin_page, "By mitigation")
    expect(section(admin_page, "PTI")).to_contain_text("90.0%")
    assert "flags" not in ok(api.get(f"/api/v1/runs/{kept['id']}/bundle"))["config"]

"""The Exposure tab's question, answered on a phone."""

from playwright.sync_api import expect

from tests.support.browser import NARROW, hidden_content, serious_findings, watched_page
from tests.support.bundles import bundle, upload

OFF = {"meltdown": "Vulnerable", "mds": "Vulnerable", "vmscape": "Vulnerable"}
ON = {
    "meltdown": "Mitigation: PTI",
    "mds": "Mitigation: Clear CPU buffers; SMT vulnerable",
    "vmscape": "Mitigation: IBPB before exit to userspace",
}


def test_the_answer_stays_in_the_address_and_the_page_fits(browser, server, api):
    for state, mean, cmdline in ((OFF, 100, "mitigations=off"), (ON, 90, "mitigations=auto")):
        document = bundle([mean, mean + 1], state=state)
        document["config"]["cmdline"] = f"{cmdline} transparent_hugepage=madvise isolcpus=2-15"
        machine = upload(api, document)["machine_id"]
    with watched_page(browser, server.url, viewport=NARROW) as page:
        page.goto(f"compare/exposure?machine={machine}")
        off = page.locator("#ranking tbody tr").first
        expect(off).not_to_contain_text("other vectors")
        page.get_by_text("What runs on these hosts?").click()
        page.get_by_label("Untrusted guests (virtual machines)").check()
        page.get_by_role("button", name="Show what matters").click()
        page.wait_for_url(f"**/exposure?machine={machine}&threat=guests")
        expect(page.get_by_label("Untrusted guests (virtual machines)")).to_be_checked()
        expect(off).to_contain_text("On other vectors: Meltdown")
        assert (serious_findings(page), hidden_content(page)) == ([], [])

from playwright.sync_api import expect

from tests.support.browser import drawn, serious_findings, watched_page

TABLE = (
    "config,test,value,unit\noff,build,100,s\noff,build,102,s\non,build,125,s\non,build,127.5,s\n"
)
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  const drop = new DragEvent("drop", { dataTransfer, bubbles: true });
  document.querySelector("#drop").dispatchEvent(drop);
}"""


def test_drop_see_fill_in_and_confirm(browser, server, api):
    with watched_page(browser, server.url, refusals=[401]) as page:
        page.goto("upload")
        status, confirm = page.locator("#status"), page.get_by_role("button", name="Confirm")
        page.evaluate(DROP, ["<b>builds.csv", TABLE])
        expect(status).to_contain_text("Enter an upload token")
        page.get_by_label("Upload token").fill("spx_wrong")
        expect(page.get_by_role("alert")).to_contain_text("unknown, or was revoked")
        page.get_by_label("Upload token").fill(server.token)
        expect(status).to_contain_text("Still needed: machine, cpu_model, kernel")
        expect(page.locator("#understood")).to_contain_text("<b>builds.csvRead as csv: 2 runs")
        expect(page.get_by_label("Kernel", exact=True)).to_have_attribute("aria-invalid", "true")
        expect(confirm).to_be_disabled()
        assert serious_findings(page) == []

        for label, value in {"Machine": "dropped", "CPU model": "EPYC", "Kernel": "6.1"}.items():
            page.get_by_label(label, exact=True).fill(value)
        notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"buy more hosts"}
        page.locator("#files").set_input_files(notes)
        expect(status).to_contain_text("cannot be stored")
        expect(page.locator("#understood .fault")).to_contain_text("unknown format")
        page.get_by_role("button", name="Remove notes.txt").click()
        expect(status).to_contain_text("Ready to store 2 runs")
        assert api.get("/api/v1/machines?name=dropped").json()["items"] == []

        confirm.click()
        expect(page.locator("#stored")).to_contain_text("Stored 2 new runs")
        page.get_by_role("link", name="Open the comparison").click()
        expect(drawn(page)).to_contain_text("80.0%")
        assert server.token not in server.log

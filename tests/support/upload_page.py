"""The upload page, worked as a person works it."""

from playwright.sync_api import expect


def sign_in(page, token, target):
    page.goto(f"sign-in?next={target}")
    page.get_by_label("Token").fill(token)
    with page.expect_event("load"):
        page.get_by_role("button", name="Sign in").click()


class UploadPage:
    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.status, self.preview = page.locator("#status"), page.locator("#understood")
        self.confirm = page.locator("#confirm")
        self.question = page.locator("#plan .question")

    def fill(self, **fields):
        for name, value in fields.items():
            self.page.locator(f"#option-{name}").fill(value)

    def describe(self, **fields):
        """Fill in all that a run needs."""
        self.fill(**{"cpu_model": "Intel Xeon E5-2620 v4", "kernel": "6.1", **fields})

    def why(self, name):
        return self.page.locator(f"#why-option-{name}")

    def press(self, button):
        self.page.get_by_role("button", name=button).click()

    def drop(self, files):
        for name, text in files.items():
            (self.folder / name).write_text(text)
        self.drop_paths([self.folder / name for name in files])

    def drop_paths(self, paths):
        """Drag from the desktop, which gives the page what a script's own event cannot."""
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": step, "x": 5, "y": 200, "data": data})
        session.detach()

    def store(self, files=None, **fields):
        if files:
            self.describe(**fields)
            self.drop(files)
        expect(self.status).to_contain_text("Ready to store")
        with self.page.expect_response("**/api/v1/imports"):
            self.confirm.click()
        expect(self.status).to_contain_text("Choose more files")

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    NARROW,
    cells,
    drawn,
    follow,
    hidden_content,
    serious_findings,
    watched_page,
)
from tests.support.bundles import bundle, upload
from tests.support.history import ok
from tests.support.studies import PTI_OFF_HOST, PTI_ON_HOST, pgbench_log, write_study
from tests.support.upload_page import UploadPage, sign_in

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
        expect(confirm).to_be_hidden()
        page.get_by_label("Upload token").fill("spx_wrong")
        expect(page.locator("#why-token")).to_contain_text("unknown, or was revoked")
        page.get_by_label("Upload token").fill(server.token)
        expect(status).to_contain_text("Still needed: Machine, CPU model, Kernel")
        expect(page.locator("#understood")).to_contain_text("<b>builds.csvRead as csv: 2 runs")
        expect(page.get_by_label("Kernel", exact=True)).to_have_attribute("aria-invalid", "true")
        expect(confirm).to_be_disabled()
        assert serious_findings(page) == []

        for label, value in {"Machine": "dropped", "CPU model": "EPYC", "Kernel": "6.1"}.items():
            page.get_by_label(label, exact=True).fill(value)
        notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"buy more hosts"}
        page.locator("#files").set_input_files(notes)
        expect(status).to_contain_text("cannot be stored")
        expect(page.locator("#understood .fault")).to_contain_text("Unknown format")
        page.get_by_role("button", name="Remove notes.txt").click()
        expect(status).to_contain_text("Ready to store 2 runs")
        assert api.get("/api/v1/machines?name=dropped").json()["items"] == []

        confirm.click()
        expect(page.locator("#stored")).to_contain_text("Stored 2 new runs")
        page.get_by_role("link", name="Open the comparison").click()
        expect(drawn(page)).to_contain_text("80.0%")
        assert server.token not in server.log


@pytest.fixture(scope="module")
def admin(server):
    with server.client(server.new_token("admin")) as client:
        yield client


@pytest.fixture
def form(browser, server, tmp_path):
    """The upload page, signed in as an admin."""
    with watched_page(browser, server.url, refusals=[401, 422]) as page:
        sign_in(page, server.new_token("admin"), "/upload")
        yield UploadPage(page, tmp_path)


def machine_of(api, name):
    [found] = ok(api.get("/api/v1/machines", params={"name": name}))["items"]
    return ok(api.get(f"/api/v1/machines/{found['id']}"))


def runs_by_label(api, name):
    return {config["label"]: config["runs"] for config in machine_of(api, name)["configs"]}


@pytest.mark.parametrize(
    ("name", "log"), [("twice", pgbench_log(1001)), ("timed", "real\t0m2.5s\n")]
)
def test_a_file_that_comes_again_counts_once(form, admin, name, log):
    def assert_known():
        form.drop({"again.log": log})
        expect(form.status).to_have_text("All of this is already stored.")
        expect(form.preview).to_contain_text(re.compile("already stored", re.IGNORECASE))
        expect(form.confirm).to_be_disabled()
        form.press("Remove again.log")

    form.store({"first.log": log}, machine=name, label="a", boot_id="monday")
    assert_known()
    form.fill(boot_id="")
    assert_known()

    machine = machine_of(admin, name)
    other = {**bundle(name=name), "config": {"kernel": "6.1", "label": "b"}}
    kept = upload(admin, other)["config_id"]
    ok(admin.patch(f"/api/v1/machines/{machine['id']}", json={"name": f"{name}-renamed"}))
    ok(admin.post(f"/api/v1/configs/{machine['configs'][0]['id']}/join", json={"into": kept}))
    form.fill(machine=f"{name}-renamed", label="b", boot_id="tuesday")
    assert_known()
    assert runs_by_label(admin, name) == {"b": 2}


def test_an_off_log_and_an_on_log_are_not_pooled_in_silence(form, api):
    form.describe(machine="pooled")
    form.drop({"off.log": pgbench_log(1002), "on.log": pgbench_log(952)})
    expect(form.preview).to_contain_text("2 files (off.log, on.log) will be pooled")
    form.press("Label each by its file's name")
    expect(form.preview).not_to_contain_text("will be pooled")
    form.page.get_by_text("Set fields for this file alone").last.click()
    form.page.get_by_label("Flags of on.log").fill("pti=on")
    expect(form.page.locator("#plan")).to_contain_text("PTI")
    rows = cells(form.page.locator("#plan tbody tr"))
    assert [row[1].split()[:2] for row in rows] == [["off", "newkernel"], ["on", "newkernel"]]
    form.page.set_viewport_size(NARROW)
    assert hidden_content(form.page) == []
    assert serious_findings(form.page) == []
    form.store()
    assert runs_by_label(api, "pooled") == {"off": 1, "on": 1}


def test_kept_fields_are_in_sight_and_yield_to_a_file_that_names_its_own(form, api):
    first = {"label": "mitigations off", "flags": "mitigations=off"}
    form.store({"off.log": pgbench_log(1003)}, machine="kept", **first)
    for name in ("label", "flags", "kernel"):
        expect(form.page.locator(f"#kept-option-{name}")).to_be_visible()
    uname = "Linux kept 6.8.0 #1 SMP x86_64 GNU/Linux\n"
    form.drop({"on.log": pgbench_log(903), "host.txt": uname + PTI_ON_HOST})
    expect(form.preview).to_contain_text("does without the last upload's Flags “mitigations=off”")
    form.store()
    second = machine_of(api, "kept")["configs"][1]["settings"]
    assert (second["kernel"], second["label"], second["flags"]) == ("6.8.0", None, {})

    form.drop({"third.log": pgbench_log(1004)})
    expect(form.preview).to_contain_text("mitigations off known")
    form.press("Clear what was kept")
    expect(form.status).to_contain_text("Still needed: Machine")


def test_a_former_label_is_pointed_out_and_can_be_freed(form, admin):
    form.store({"a.log": pgbench_log(905)}, machine="relabelled", label="off")
    [config] = machine_of(admin, "relabelled")["configs"]
    ok(admin.patch(f"/api/v1/configs/{config['id']}", json={"label": "on"}))
    form.drop({"b.log": pgbench_log(1005)})
    expect(form.why("label")).to_contain_text("so this would join “on”")
    expect(form.status).to_contain_text("First see the note at Label")
    form.press("Free the label “off”")
    expect(form.preview).to_contain_text("off new")
    form.store()
    assert runs_by_label(admin, "relabelled") == {"on": 1, "off": 1}


def test_a_name_much_like_a_known_one_is_questioned(form, api):
    form.store(
        {"a.log": pgbench_log(1006)}, machine="db-cpu", cpu_model="Intel Xeon E5-4620", label="base"
    )
    form.drop({"b.log": pgbench_log(1007)})
    for slip in ({"machine": "DB-cpu"}, {"cpu_model": "E5-4620"}):
        form.fill(**slip)
        expect(form.why("machine")).to_contain_text("Did you mean “db-cpu” (Intel Xeon E5-4620)?")
        form.press("Use “db-cpu”")
        expect(form.preview).to_contain_text("db-cpu known")
    expect(form.page.locator("#known-machine option")).to_have_attribute("value", "db-cpu")
    expect(form.page.locator("#known-label option")).to_have_attribute("value", "base")
    form.fill(label="Base")
    form.press("Use “base”")
    form.store()
    assert runs_by_label(api, "db-cpu") == {"base": 2}


def test_a_file_that_is_mended_on_disk_is_read(form):
    form.describe(machine="mended")
    form.drop({"dropped.log": "nothing yet\n"})
    expect(form.preview).to_contain_text("Unknown format")
    (form.folder / "dropped.log").write_text(pgbench_log(1008))
    form.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(form.status).to_contain_text("Ready to store 1 run")

    # A browser lets a page read a file from the picker only as it was when it was picked.
    picked = form.folder / "picked.log"
    picked.write_text("nothing here either\n")
    form.page.locator("#files").set_input_files(picked)
    expect(form.preview).to_contain_text("Unknown format")
    picked.write_text(pgbench_log(1009))
    form.fill(label="any")
    expect(form.preview).to_contain_text("changed on disk")
    form.page.locator("#files").set_input_files(picked)
    expect(form.status).to_contain_text("Ready to store 2 runs")


def test_a_dropped_folder_goes_in_by_a_pattern_and_out_as_a_whole(form, api):
    form.fill(cpu_model="EPYC 7302", kernel="6.1")
    form.drop_paths([write_study(form.folder / "study", "foldered")])
    expect(form.preview).to_contain_text("study/README")
    form.fill(pattern="{lable}/*.log")
    expect(form.why("pattern")).to_contain_text("did you mean {label}?")
    form.fill(pattern="{machine}/{label}/{boot}/*.log")
    expect(form.preview).to_contain_text("1 other file of the folder will be left out")
    form.store()
    configs = machine_of(api, "foldered")["configs"]
    assert [
        (c["label"], c["boots"], [e["name"] for e in c["exposure"][:1]] == ["meltdown"])
        for c in configs
    ] == [
        ("off", 2, True),
        ("on", 2, False),
    ]
    follow(form.page, "See or withdraw this upload")
    assert serious_findings(form.page) == []
    for button, runs in (("Withdraw all", 0), ("Restore all", 2)):
        with form.page.expect_event("load"):
            form.press(button)
        assert runs_by_label(api, "foldered") == {"off": runs, "on": runs}


def test_signing_in_and_being_signed_out_lose_nothing(browser, server, api, tmp_path):
    with watched_page(browser, server.url, refusals=[401]) as page:

        def sign_in_here(link):
            link.click()
            page.get_by_role("dialog").get_by_label("Token").fill(server.token)
            page.keyboard.press("Enter")
            expect(form.status).to_contain_text("Ready to store 1 run")
            expect(page.get_by_role("button", name="Sign out")).to_be_visible()

        page.goto("upload")
        form = UploadPage(page, tmp_path)
        form.describe(machine="signed", label="typed")
        form.drop({"a.log": pgbench_log(1010)})
        sign_in_here(page.locator("header").get_by_role("link", name="Sign in"))
        page.context.clear_cookies()
        form.confirm.click()
        expect(page.locator("#why-token")).to_contain_text("Your sign-in has expired")
        sign_in_here(page.locator("#hint-token a"))
        form.store()
        assert runs_by_label(api, "signed") == {"typed": 1}


def test_a_file_that_is_dropped_while_storing_is_kept(form, api):
    held = []
    form.page.route("**/api/v1/imports", lambda route: held.append(route), times=1)
    form.describe(machine="busy", label="a")
    form.drop({"first.log": pgbench_log(1011)})
    expect(form.status).to_contain_text("Ready")
    with form.page.expect_request("**/api/v1/imports"):
        form.confirm.click()
    form.drop({"second.log": pgbench_log(1012)})
    expect(form.status).to_have_text("Storing…")
    held[0].continue_()
    expect(form.page.locator("#stored")).to_contain_text("Stored 1 new run")
    expect(form.page.locator("#cards h3")).to_have_text(["second.log"])
    form.store()
    assert runs_by_label(api, "busy") == {"a": 2}


def test_a_withdrawn_run_can_come_again_with_the_right_flags(form, api):
    files = {"a.log": pgbench_log(1013)}
    form.store(files, machine="redone", flags="pti=on")
    form.fill(flags="pti=off")
    form.drop(files)
    expect(form.preview).to_contain_text("The same file is stored under")
    follow(form.page, "See or withdraw this upload")
    with form.page.expect_event("load"):
        form.press("Withdraw all")

    form.page.goto("upload")
    form.describe(machine="redone", flags="pti=off")
    form.drop(files)
    expect(form.status).to_contain_text("Ready")
    expect(form.page.locator(".note:visible")).to_have_count(0)
    form.store()
    expect(form.page.locator(".note:visible")).to_have_count(0)


def test_faults_stand_at_their_fields_and_enter_does_not_store(form, api):
    form.drop({"a.log": pgbench_log(1014), "host.txt": PTI_OFF_HOST})
    expect(form.why("kernel")).to_have_text(
        "Enter what uname -r printed on that machine, such as 4.15.3."
    )
    form.page.get_by_text("More options: host").click()
    form.describe(machine="careful", params="scale")
    expect(form.why("params")).to_contain_text("“scale” is not name=value")
    form.fill(params="", flags="mitigations=of")
    expect(form.why("flags")).to_contain_text("did you mean mitigations=off?")
    expect(form.confirm).to_be_enabled()
    form.page.keyboard.press("Enter")
    form.fill(flags="")
    expect(form.why("flags")).to_be_empty()
    assert ok(api.get("/api/v1/machines?name=careful"))["items"] == []


def test_a_column_gets_its_role_from_a_menu(form, api):
    form.describe(machine="menus")
    form.page.get_by_text("More options: host").click()
    form.fill(unit="tps")
    form.drop({"t.csv": "cache,threads,tps off,tps on\n64,1,800,640\n64,8,6000,4800\n"})
    expect(form.status).to_contain_text("Still needed: Columns")
    for column, role in {"cache": "params", "tps off": "configs", "tps on": "configs"}.items():
        form.page.get_by_label(f"Role of “{column}”").select_option(role)
    form.store()
    assert sorted(runs_by_label(api, "menus")) == ["tps off", "tps on"]

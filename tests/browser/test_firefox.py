"""The main path in Firefox, which Playwright cannot drive unless it is Playwright's own build."""

import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from spectax.examples.simulated import SHOP_MACHINE
from tests.support.browser import HIDDEN_CONTENT, PATIENCE_MS
from tests.support.postgres import free_port
from tests.support.studies import pgbench_log

PHONE_WIDTH = 390


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "install Firefox"
    driver = Marionette(
        bin=program,
        app="fxdesktop",
        port=free_port(),
        headless=True,
        prefs={"network.dns.disabled": True},
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        driver.start_session()
        driver.timeout.implicit = PATIENCE_MS / 1000
        with driver.using_context("chrome"):
            # Firefox's own style keeps a window at least 500 px wide.
            driver.execute_script("document.documentElement.style.minWidth = '0'")
        driver.set_window_rect(width=PHONE_WIDTH, height=900)
        yield driver
    finally:
        driver.cleanup()


def test_overview_comparison_permalink_and_upload_on_a_phone(firefox, server, studies, tmp_path):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def wait_for(selector, text):
        Wait(firefox, timeout=PATIENCE_MS / 1000).until(lambda _: text in find(selector).text)

    def assert_fits():
        assert firefox.execute_script("return innerWidth") == PHONE_WIDTH
        assert firefox.execute_script(f"return ({HIDDEN_CONTENT})()", sandbox=None) == []

    def read_comparison():
        firefox.execute_script("arguments[0].scrollIntoView()", [find("[data-chart]")])
        find("[data-chart] .marks")
        assert_fits()
        return find("#workload-shop tbody tr").text

    firefox.navigate(f"{server.url}/?q={SHOP_MACHINE}")
    assert_fits()
    firefox.find_element(By.LINK_TEXT, "compare").click()
    row = read_comparison()
    assert "97.6%" in row and "slower" in row

    firefox.find_element(By.XPATH, "//button[.='Share']").click()
    wait_for("#shared [role=status]", "Link copied")
    firefox.navigate(find("#permalink").get_property("value"))
    wait_for("[data-frozen]", "These numbers never change")
    assert read_comparison() == row

    firefox.navigate(f"{server.url}/upload")
    find("#token").send_keys(server.token)
    fields = {"machine": "from-firefox", "cpu_model": "AMD EPYC 7763", "kernel": "6.1"}
    for name, value in fields.items():
        find(f"#option-{name}").send_keys(value)
    (tmp_path / "run.log").write_text(pgbench_log(1234))
    find("#files").send_keys(str(tmp_path / "run.log"))
    wait_for("#status", "Ready to store")
    assert_fits()
    find("#confirm").click()
    wait_for("#stored", "Stored 1 new run")

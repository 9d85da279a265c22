import pytest

from spectax.examples.simulated import fleet
from tests.support.browser import chromium, watched_page
from tests.support.bundles import upload
from tests.support.server import Server


# Not for the session: while Playwright runs, no other test in its thread can start an event loop.
@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(postgres, migrated_postgres):
    with Server(postgres.new_database(migrated_postgres)) as started:
        yield started


@pytest.fixture(scope="session")
def api(server):
    with server.client() as client:
        yield client


@pytest.fixture(scope="session")
def studies(api):
    """The four simulated studies, uploaded: the address of each machine's comparison, by name."""
    return {run["machine"]["name"]: upload(api, run)["compare_url"] for run in fleet()}


@pytest.fixture
def page(browser, server):
    with watched_page(browser, server.url) as opened:
        yield opened

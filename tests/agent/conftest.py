import pytest

from tests.support.agent import Agent
from tests.support.server import Server


@pytest.fixture
def agent(tmp_path):
    return Agent(tmp_path)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared, so each test names a machine of its own."""
    with Server(f"sqlite:///{tmp_path_factory.mktemp('server')}/spectax.db") as running:
        yield running

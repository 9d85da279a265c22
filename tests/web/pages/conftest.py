import pytest

from tests.support.bundles import upload_pair


@pytest.fixture
def database_url(sqlite_url):
    """Pages hold no SQL, so one database will do. The browser's tests use PostgreSQL."""
    return sqlite_url


@pytest.fixture
def pair(client):
    """The replies to the uploads of each side of a machine on which PTI costs 10%."""
    return upload_pair(client)


@pytest.fixture
def query(pair):
    return f"machine={pair[0][0]['machine_id']}"

"""The compose file's defaults, given to the server's own reader of a proxy's headers."""

import re
from pathlib import Path

import pytest
from starlette.testclient import TestClient
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from tests.support.bundles import upload_pair

COMPOSE = Path(__file__).parents[2] / "docker-compose.yml"


def value_of(key, **environment):
    """Fill in a key's variables as Compose does, from the innermost outwards."""
    [value] = re.findall(rf"^ +{key}: (.*)", COMPOSE.read_text(), re.MULTILINE)
    while variable := re.search(r"\$\{(?P<name>\w+):-(?P<default>[^{}]*)\}", value):
        value = value.replace(variable[0], environment.get(variable["name"], variable["default"]))
    return value


def test_the_trusted_proxy_follows_the_network():
    for key in ("gateway", "FORWARDED_ALLOW_IPS"):
        assert value_of(key, SPECTAX_NETWORK="10.9.8") == "10.9.8.1"


@pytest.mark.parametrize("database_kind", ["sqlite"])
def test_clients_behind_a_proxy_on_the_host_have_a_limit_each(connect):
    client = connect(max_images_a_minute=1)
    image = f"/compare.svg?machine={upload_pair(client)[0][0]['machine_id']}"
    app = ProxyHeadersMiddleware(client.app, value_of("FORWARDED_ALLOW_IPS"))

    def statuses(peer, forwarded_for):
        visitor = TestClient(app, client=(peer, 50000))
        replies = [visitor.get(image, headers={"X-Forwarded-For": one}) for one in forwarded_for]
        return {reply.status_code for reply in replies}

    three_clients = ["192.0.2.1", "192.0.2.2", "192.0.2.3"]
    assert statuses(value_of("gateway"), three_clients) == {200}
    assert statuses(value_of("gateway"), ["192.0.2.4"] * 3) == {200, 429}
    assert statuses("198.51.100.1", ["192.0.2.5", "192.0.2.6", "192.0.2.7"]) == {200, 429}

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


def test_postgresql_has_room_for_parallel_queries():
    assert value_of("shm_size") == "256mb"


@pytest.mark.parametrize("database_kind", ["sqlite"])
def test_a_proxy_on_the_host_is_trusted_only_when_it_is_named(connect):
    client, gateway = connect(max_images_a_minute=1), value_of("gateway")
    image = f"/compare.svg?machine={upload_pair(client)[0][0]['machine_id']}"

    def statuses(peer, forwarded_for, **environment):
        app = ProxyHeadersMiddleware(client.app, value_of("FORWARDED_ALLOW_IPS", **environment))
        visitor = TestClient(app, client=(peer, 50000))
        replies = [visitor.get(image, headers={"X-Forwarded-For": one}) for one in forwarded_for]
        return {reply.status_code for reply in replies}

    three_clients, named = ["192.0.2.1", "192.0.2.2", "192.0.2.3"], {"FORWARDED_ALLOW_IPS": gateway}
    assert statuses(gateway, three_clients) == {200, 429}
    assert statuses(gateway, three_clients, **named) == {200}
    assert statuses(gateway, ["192.0.2.4"] * 3, **named) == {200, 429}
    assert statuses("198.51.100.1", ["192.0.2.5", "192.0.2.6", "192.0.2.7"], **named) == {200, 429}

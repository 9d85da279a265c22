"""Files such as off.log and on.log, which are sent one after the other."""

import pytest

from tests.support.history import OPTIONS, ok
from tests.support.studies import pgbench_log

UNLABELLED = {name: value for name, value in OPTIONS.items() if name != "label"}


def send(client, name, tps, route="imports", **options):
    files = {"file": (name, pgbench_log(tps))}
    return client.post(f"/api/v1/{route}", data=UNLABELLED | options, files=files)


@pytest.mark.parametrize("answer", [{"label": "on"}, {"are_repeats": "yes"}])
def test_the_second_waits_for_an_answer(client, answer):
    ok(send(client, "off.log", 1000))
    preview = ok(send(client, "on.log", 900, "imports/preview"))
    assert (preview["ready"], preview["missing"][0]["option"]) == (False, "are_repeats")
    assert send(client, "on.log", 900).status_code == 422
    assert send(client, "on.log", 900, **answer).status_code == 201


@pytest.mark.parametrize("name", ["off-2.log", "tuesday.log", "meltdown/off.log"])
def test_a_name_that_tells_of_no_other_configuration_passes(client, name):
    ok(send(client, "off.log", 1000))
    assert send(client, name, 1001).status_code == 201

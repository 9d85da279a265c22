"""A pair with one boot a side takes its noise from the machine's other configurations."""

import pytest

from tests.support.bundles import PTI_OFF, PTI_ON, bundle, upload


def test_the_choice_of_configurations_changes_no_interval(client):
    old = upload(client, bundle([100, 100.01], state=PTI_OFF, boot_id="a"))
    new = upload(client, bundle([97, 97.01], state=PTI_ON, boot_id="b"))
    for value in (79.92, 80, 80.08):
        upload(client, bundle([value], state=PTI_ON, boot_id=str(value), label="other"))
    pair = {"baseline": old["config_id"], "config": new["config_id"]}
    of_pair, of_machine = (
        client.get("/api/v1/compare", params=query).json()["candidates"][0]["workloads"]
        for query in (pair, {"machine": old["machine_id"]})
    )
    assert of_pair == of_machine
    assert of_pair[0]["allowance"] == pytest.approx(0.001 * 2**0.5)
    assert (of_pair[0]["verdict"], of_pair[0]["provisional"]) == ("slower", True)

"""Switching SMT off is a mitigation with a cost, although it makes others needless."""

import pytest

from tests.support.bundles import bundle, upload

V2 = "Mitigation: Retpolines; IBPB: conditional; STIBP: {}; RSB filling"
SAFE_RET = "Mitigation: Safe RET"


@pytest.mark.parametrize("srso", [SAFE_RET, "Mitigation: SMT disabled"])
@pytest.mark.parametrize("stibp", ["always-on", "conditional"])
def test_nosmt_at_75_percent_costs_25(client, srso, stibp):
    sides = [
        (75, {"cmdline": "nosmt", "smt": False}, V2.format("disabled"), srso),
        (100, {"smt": True}, V2.format(stibp), SAFE_RET),
    ]
    for value, config, spectre, overflow in sides:
        sent = bundle([value - 0.1, value, value + 0.1])
        texts = {"spectre_v2": spectre, "spec_rstack_overflow": overflow}
        sent["config"] = {"kernel": "6.12.0", "vulnerabilities": texts, **config}
        query = {"machine": upload(client, sent)["machine_id"]}
    [candidate] = client.get("/api/v1/compare", params=query).json()["candidates"]
    [cost] = client.get("/api/v1/compare/costs", params=query).json()["costs"]
    assert candidate["subject"] == cost["title"] == "SMT off"
    for side in (candidate, cost["contexts"][0]):
        assert side["workloads"][0]["relative"] == pytest.approx(0.75, abs=0.001)

import pytest

from spectax.agent.host import subject
from spectax.agent.host.capture import capture
from spectax.agent.run.placement import ServerPlacement
from spectax.agent.run.plan import make_plan
from spectax.agent.run.variants import Variant


@pytest.mark.parametrize(
    ("options", "own_name", "container", "host"),
    [
        ({}, "db-7", None, None),
        ({"machine": "db-7"}, "db-7", None, None),
        ({"machine": "pool"}, "db-7", None, "db-7"),
        ({"machine": "pool"}, "db-7", "docker", "db-7"),
        ({"machine": "pool"}, "3f4e5d6c7b8a", "docker", None),
        ({"machine": "pool"}, "bench-x7k2p", "kubernetes", None),
        ({"machine": "pool", "host_name": "node-3"}, "bench-x7k2p", "kubernetes", "node-3"),
    ],
)
def test_the_host_is_named_when_the_machine_is_another(
    options, own_name, container, host, monkeypatch
):
    monkeypatch.setattr(subject, "container", lambda: container)
    here = capture()
    here["machine"]["name"] = own_name
    measured = subject.MeasuredHost(make_plan(None, options))
    machine = measured.describe(here, Variant(), {}, ServerPlacement())["machine"]
    assert (machine["name"], machine.get("host")) == (options.get("machine", own_name), host)


def test_what_is_not_understood_of_the_hypervisor_is_named_in_the_bundle(agent):
    (agent.folder / "outer.txt").write_text(
        "/sys/devices/system/cpu/vulnerabilities/meltdown:Vulnerable\n\nWe switched SMT off\n"
    )
    agent("run", "--quick", "--command=true", "--test=idle", "--hypervisor=outer.txt")
    [bundle] = agent.bundles()
    assert "host-not-understood" in [warning["code"] for warning in bundle["warnings"]]

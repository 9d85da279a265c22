"""Whole host descriptions. The x86 files are of one boot of a guest; the others are invented."""

from pathlib import Path

import pytest

from spectax.formats.host.description import is_host_text, read_host
from spectax.formats.importing.detect import format_of
from spectax.formats.importing.options import ImportOptions
from spectax.formats.text import clean
from spectax.model.state import exposure
from tests.support.hosts import state
from tests.support.importing import FIXTURES

HOSTS = Path(__file__).parent / "fixtures"


def host(name):
    text = (HOSTS / f"{name}.txt").read_text()
    assert is_host_text(text)
    return read_host(text)


@pytest.mark.parametrize(
    ("name", "cpu_model", "hardware"),
    [
        ("x86-guest-lscpu", "AMD EPYC", {"cores": 2, "threads": 2, "virtualization": "kvm"}),
        ("x86-guest-cpuinfo", "AMD EPYC", {"cores": 2, "family": 25, "architecture": "x86_64"}),
        ("arm64-cpuinfo", "Neoverse-N1", {"threads": 2, "stepping": "r3p1"}),
        (
            "power-lscpu",
            "POWER9 (architected), altivec supported",
            {"cores": 4, "threads": 16, "virtualization": "powervm"},
        ),
    ],
)
def test_the_machine(name, cpu_model, hardware):
    machine = host(name).machine
    assert machine["cpu_model"] == cpu_model
    assert {fact: machine["hardware"][fact] for fact in hardware} == hardware


def test_lscpu_and_sysfs_of_one_boot_give_one_mitigation_state():
    lscpu, sysfs = (state(**host(f"x86-guest-{tool}").config) for tool in ("lscpu", "sysfs"))
    assert lscpu.mitigation_key == sysfs.mitigation_key
    assert len(sysfs.vulnerabilities) == 19
    assert sysfs.vulnerability("spectre_v2").mechanism == "Retpolines"
    assert [(each.name, each.status) for each in exposure(lscpu)] == [("tsa", "partly mitigated")]
    # It reads "STIBP: disabled", and only lscpu tells that SMT is off.
    assert [each.name for each in exposure(sysfs) if each.assumed] == ["spectre_v2"]
    assert (lscpu.smt, lscpu.pcid) == (False, True)


def test_powers_own_mitigations():
    power = state(**host("power-lscpu").config)
    assert power.active == {"RFI flush", "store forwarding barrier"}
    assert [each.name for each in exposure(power)] == ["spectre_v2"]


def test_each_readers_fixture_goes_to_its_reader_and_none_passes_for_a_host():
    for path in FIXTURES.glob("*/*"):
        assert format_of(clean(path.read_text()), ImportOptions()) == path.parent.name

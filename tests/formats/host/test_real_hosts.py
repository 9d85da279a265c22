"""Descriptions of real machines."""

import pytest

from spectax.formats.host.description import is_host_text, read_host
from spectax.model.cpu import cpu_name
from spectax.model.state import changes, names
from tests.support.hosts import state
from tests.support.shared import DATA, needs_data

pytestmark = needs_data

# CPU | spectre_v2's mechanism | files | of them vulnerable | SMT | PCID | virtualisation
EXPECTED = """
amd-ryzen-5600x-forced-on-lscpu | AMD Ryzen 5 5600X | LFENCE | 9 0 True False none
amd-ryzen-ai-max-395-6.17-lscpu | AMD RYZEN AI MAX+ 395 | Enhanced IBRS | 18 0 True False none
amd-ryzen-r1505g-6.1-lscpu | AMD Ryzen Embedded R1505G | Retpolines | 13 0 True False none
arm64-neoverse-n1-5.15-mitigations-off-lscpu | Neoverse-N1 | CSV2 | 11 0 False None None
arm64-rk3588-6.1-unprivileged-ebpf-lscpu | Cortex-A55 | Unprivileged eBPF | 11 1 False None None
early-2018-three-files-sysfs |  | Minimal generic | 3 2 None None None
intel-2023-mitigations-off-space-separated-sysfs |  |  | 13 9 True None None
intel-core-ultra-185h-6.11-lscpu | Intel Core Ultra 9 185H | Enhanced IBRS | 14 0 True True none
intel-i7-7700-4.14.72-sysfs |  | Minimal generic | 5 1 True None None
intel-i7-8550u-chinese-wrapped-lscpu | Intel Core i7-8550U | IBRS | 14 0 True True none
intel-i7-8565u-xen-pv-lscpu | Intel Core i7-8565U | Retpolines | 9 1 True False xen
intel-i7-8700k-default-lscpu | Intel Core i7-8700K | Retpolines | 9 0 True True none
intel-i7-8700k-mitigations-off-lscpu | Intel Core i7-8700K |  | 9 8 True True none
intel-i7-8700k-smt-off-lscpu | Intel Core i7-8700K | Retpolines | 9 0 False True none
intel-tigerlake-6.2-lscpu | Intel Core i7-1165G7 | Enhanced IBRS | 11 0 True True none
intel-tigerlake-6.2-sysfs |  | Enhanced IBRS | 11 0 None None None
intel-xeon-e5-2620v4-old-l1tf-wording-lscpu | Intel Xeon E5-2620 v4 | Retpoline w | 5 2 True True none
intel-xeon-e5-2630v3-redhat-wording-lscpu | Intel Xeon E5-2630 v3 | Retpolines | 8 2 True True none
intel-xeon-e5-2686v4-xen-hvm-wrapped-lscpu | Intel Xeon E5-2686 v4 | Retpolines | 14 3 False True xen
power9-kvm-guest-5.7-wrapped-lscpu | POWER9 | Software count cache flush | 8 0 False None kvm
"""  # noqa: E501
ROWS = [row.split(" | ") for row in EXPECTED.strip().splitlines()]


def text_of(name):
    return (DATA / "hosts" / f"{name}.txt").read_text()


def state_in(name, **more):
    return state(**read_host(text_of(name)).config | more)


def test_no_file_is_left_out():
    assert {path.stem for path in (DATA / "hosts").glob("*.txt")} == {row[0] for row in ROWS}


@pytest.mark.parametrize(("name", "cpu", "mechanism", "figures"), ROWS)
def test_each_file(name, cpu, mechanism, figures):
    machine, found = read_host(text_of(name)).machine, state_in(name)
    entries = found.vulnerabilities.values()
    vulnerable = sum(entry.status == "vulnerable" for entry in entries)
    virtualization = machine.get("hardware", {}).get("virtualization")
    assert f"{len(entries)} {vulnerable} {found.smt} {found.pcid} {virtualization}" == figures
    assert cpu_name(machine.get("cpu_model", "")) == cpu
    assert found.vulnerabilities["spectre_v2"].mechanism.startswith(mechanism)
    assert all(entry.recognised for entry in entries)
    assert found.warnings == ()
    assert is_host_text(text_of(name))


def test_lscpu_and_sysfs_of_one_boot_give_one_state():
    lscpu, sysfs = state_in("intel-tigerlake-6.2-lscpu"), state_in("intel-tigerlake-6.2-sysfs")
    assert lscpu.mitigation_key == sysfs.mitigation_key
    # This lscpu also prints the microcode and SMT, which the vulnerability files do not tell.
    assert [change.name for change in changes(sysfs, lscpu)] == ["microcode", "smt"]
    assert lscpu.key == state_in("intel-tigerlake-6.2-sysfs", microcode="0xA6", smt=True).key


def test_three_boots_of_one_machine_are_ordered_and_named():
    off, default, no_smt = (
        state_in(f"intel-i7-8700k-{boot}-lscpu")
        for boot in ("mitigations-off", "default", "smt-off")
    )
    assert off.rank < default.rank < no_smt.rank
    assert [change.name for change in changes(default, no_smt)] == ["smt"]
    shown = names([off, default, no_smt])
    assert shown == ["mitigations off", "mitigations on", "mitigations on, SMT off"]


def test_pti_forced_on_an_unaffected_cpu_shows():
    assert "PTI" in state_in("amd-ryzen-5600x-forced-on-lscpu").active


def test_no_benchmark_output_passes_for_a_host():
    files = [*(DATA / "tools").rglob("*"), *(DATA / "studies").rglob("*.csv")]
    texts = {path.name: path.read_text(errors="replace") for path in files if path.is_file()}
    assert texts
    assert [name for name, text in texts.items() if is_host_text(text)] == []

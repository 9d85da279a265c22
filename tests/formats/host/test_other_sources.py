"""The kernel's log, and processors that /proc/cpuinfo does not name."""

import re
from pathlib import Path

import pytest

from spectax.formats.host.description import read_host
from spectax.model.cpu import cpu_key, cpu_name
from tests.support.importing import bundles

TABLE = "test,value,unit\na,1,s\n"


def saved(name):
    return (Path(__file__).parent / "fixtures" / f"{name}.txt").read_text()


def run_on(*descriptions, **options):
    [bundle] = bundles(TABLE, *descriptions, host={"machine": "m"}, **options)
    return bundle


@pytest.mark.parametrize(
    "stamp", [r"\g<0>", "", "[Mon Jan  7 10:00:00 2019] ", "Jan 07 10:00:00 db kernel: "]
)
@pytest.mark.parametrize("others", [[], ["dmesg-cpuinfo"]])
def test_dmesg(stamp, others):
    log = re.sub(r"(?m)^\[.*?\] ", stamp, saved("dmesg"))
    bundle = run_on(log, *map(saved, others))
    assert cpu_name(bundle.machine.cpu_model) == "Intel Xeon E5-2640 v3"
    config = bundle.config
    assert (config.kernel, config.microcode, config.flags) == ("4.19.0", "0x3d", {"pti": "on"})
    assert config.vulnerabilities == {"spectre_v2": "Mitigation: Full generic retpoline"}


def test_sysfs_outranks_the_log():
    full = "Mitigation: Full generic retpoline, IBPB, IBRS_FW"
    text = f"{saved('dmesg')}/sys/devices/system/cpu/vulnerabilities/spectre_v2:{full}\n"
    assert read_host(text).config["vulnerabilities"] == {"spectre_v2": full}


def test_a_driver_is_no_processor():
    log = "".join(line for line in saved("dmesg").splitlines(True) if "smpboot" not in line)
    assert "cpu_model" not in read_host(log).machine


@pytest.mark.parametrize("names", [["arm-cpuinfo"], ["arm-lscpu"], ["arm-cpuinfo", "arm-lscpu"]])
def test_a_32_bit_arm_is_one_machine(names):
    machine = run_on(*map(saved, names), kernel="6.1").machine
    assert (machine.cpu_model, machine.hardware["architecture"]) == ("Cortex-A7", "armv7l")


def test_risc_v_needs_only_its_name():
    machine = run_on(saved("riscv-cpuinfo"), kernel="6.1", cpu_model="U74").machine
    assert (machine.cpu_model, machine.hardware["architecture"]) == ("U74", "riscv64")


def test_a_name_that_stripping_would_garble_is_shown_as_printed_and_keeps_its_key():
    printed = "Quad-Core Processor (up to 1.5GHz)"
    assert (cpu_name(printed), cpu_key(printed)) == (printed, "upto")


def test_the_flaws_that_the_log_is_not_trusted_on_are_named():
    log = "[    0.1{0}] Linux version 6.1.0 (a@b)\n[    0.2{0}] MDS: Vulnerable\n".format("0" * 5)
    [warning] = read_host(log).warnings
    assert (warning.code, "MDS: Vulnerable" in warning.message) == ("host-not-understood", True)
    files = "/sys/devices/system/cpu/vulnerabilities/meltdown:Not affected\n"
    assert read_host(log + files).warnings == []

"""`boots-6.1.jsonl` holds boots of Debian's Linux 6.1 on two CPUs that QEMU emulated."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings

from spectax.model.flaws.record import VECTORS
from spectax.model.state import changes, exposure, names, weigh
from tests.model.state.test_canonical import CONFIGS
from tests.support.hosts import MITIGATED, UNMITIGATED, reported, state

BOOTS = [*map(json.loads, Path(__file__).with_name("boots-6.1.jsonl").read_text().splitlines())]
XEON, EPYC = "Intel Xeon Gold 6330", "AMD EPYC 7763"
NO_VECTORS = "mitigations=auto," + ",".join(f"no_{vector}" for vector in VECTORS)
L1TF = "Mitigation: PTE Inversion; VMX: "
FLUSHING = f"{L1TF}conditional cache flushes, SMT vulnerable"


def opened(found, cpu_model=""):
    return {entry.name: entry for entry in exposure(found, cpu_model)}


def named(entries):
    return [entry.name for entry in entries]


@pytest.mark.parametrize(
    "boot", BOOTS, ids=lambda boot: f"{boot['cpu_model'][:3]} {boot['cmdline']}"
)
def test_a_command_line_alone_tells_what_a_real_boot_opened(boot):
    cpu = boot["cpu_model"]
    stock = next(one for one in BOOTS if one["cpu_model"] == cpu and not one["cmdline"])
    before, after = (
        state(vulnerabilities=one["vulnerabilities"], smt=False) for one in (stock, boot)
    )
    asked = state(kernel=boot["kernel"], cmdline=boot["cmdline"])
    worse = {
        name
        for name, entry in after.vulnerabilities.items()
        if entry.status == "vulnerable" != before.vulnerability(name).status
    }
    assert worse <= set(named(weigh(before, after).opens)) <= set(opened(asked, cpu))
    for name in opened(after).keys() & asked.vulnerabilities.keys():
        assert not asked.facts.get(name, "").startswith("mitigated")
        assert name in opened(asked, cpu) or after.vulnerability(name).status != "vulnerable"


@pytest.mark.parametrize(
    ("old", "new", "closes", "opens"),
    [
        ({"l1tf": f"{L1TF}vulnerable"}, {"l1tf": FLUSHING}, ["l1tf"], []),
        ({"l1tf": f"{L1TF}vulnerable, SMT disabled"}, {"l1tf": FLUSHING}, ["l1tf"], ["l1tf"]),
        (
            {"spectre_v2": "Mitigation: IBRS; BHI: Vulnerable"},
            {"spectre_v2": "Mitigation: IBRS; BHI: Vulnerable, KVM: SW loop"},
            ["spectre_v2"],
            [],
        ),
        (
            {"spectre_v2": "Mitigation: Retpolines; STIBP: disabled"},
            {"spectre_v2": "Mitigation: Retpolines; IBPB: conditional; STIBP: disabled"},
            ["spectre_v2"],
            [],
        ),
    ],
)
def test_partial_protections_are_weighed_part_by_part(old, new, closes, opens):
    difference = weigh(reported(**old), reported(**new))
    assert (named(difference.closes), named(difference.opens)) == (closes, opens)
    assert difference.is_known


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"mds": "Vulnerable"}, {"meltdown": "Not affected"}),
        ({"mds": "Vulnerable"}, {"mds": "Vulnerable: Clear CPU buffers attempted, no microcode"}),
        ({"srbds": "Vulnerable"}, {"srbds": "Unknown: Dependent on hypervisor status"}),
        ({"spectre_v2": "Mitigation: Retpolines"}, {"spectre_v2": "Mitigation: IBRS"}),
        (
            {"spectre_v2": "Mitigation: Retpolines"},
            {"spectre_v2": "Mitigation: Retpolines, IBPB: conditional"},
        ),
    ],
)
def test_what_cannot_be_weighed_is_undecided(old, new):
    difference = weigh(reported(**old), reported(**new))
    assert (difference.opens, difference.closes, difference.is_known) == ([], [], False)
    assert named(difference.undecided) == [*old]


def test_settings_alone_tell_what_may_open():
    [meltdown] = weigh(state(cmdline="nopti"), state(cmdline="pti=auto")).closes
    assert (meltdown.name, meltdown.assumed) == ("meltdown", True)
    off = state(cmdline="mitigations=off")
    difference = weigh(off, state(cmdline="mitigations=auto"), XEON)
    assert (difference.closes, difference.is_known) == (exposure(off, XEON), False)
    assert not weigh(state(label="a"), state(label="b")).is_known


@pytest.mark.parametrize(
    ("kernel", "still_open"),
    [
        ("6.12.3", {"mds", "spectre_v2", "meltdown"}),
        ("custom", {"mds", "spectre_v2", "meltdown"}),
        ("6.17.1", {"spectre_v2"}),
        ("6.18.0", set()),
    ],
)
def test_the_blanket_switch_wins_unless_the_version_says_otherwise(kernel, still_open):
    mixed = state(kernel=kernel, cmdline="mitigations=off mds=full spectre_v2=on pti=on")
    vulnerable = {
        name for name, entry in opened(mixed, XEON).items() if entry.status == "vulnerable"
    }
    assert vulnerable & {"mds", "spectre_v2", "meltdown"} == still_open
    assert mixed.key != state(kernel=kernel, cmdline="mitigations=off").key


@pytest.mark.parametrize("switch", ["spectre_v2=on", "spectre_v2=retpoline", "spectre_v2=eibrs"])
def test_a_switch_that_outranks_the_blanket_does_not_close_the_parts(switch):
    mixed = state(kernel="6.18.0", cmdline=f"mitigations=off {switch}")
    assert "CVE-2024-2201" in opened(mixed, XEON)["spectre_v2"].cves
    assert "user_user" in opened(mixed, EPYC)["spectre_v2"].vectors


@pytest.mark.parametrize("name", ["vmscape", "srbds", "gather_data_sampling", "spectre_v1"])
def test_a_word_that_linux_does_not_obey_closes_nothing(name):
    assert name in opened(state(kernel="6.18.0", cmdline=f"mitigations=off {name}=on"), XEON)


@pytest.mark.parametrize(
    ("cmdline", "cpu", "cves"),
    [
        ("spectre_bhi=off", XEON, ["CVE-2022-0001", "CVE-2022-0002", "CVE-2024-2201"]),
        ("spectre_bhi=off", EPYC, []),
        ("spectre_v2=on", XEON, ["CVE-2022-29900", "CVE-2022-29901"]),
        ("spectre_v2=ibrs", XEON, []),
        ("spectre_v2_user=off", XEON, ["CVE-2017-5715", "CVE-2025-40300"]),
        ("nospectre_bhb", "Neoverse-N1", ["CVE-2022-23960"]),
        ("mitigations=auto,no_user_user", EPYC, ["CVE-2018-3639"]),
        ("mitigations=,no_guest_host", EPYC, ["CVE-2025-40300"]),
        ("mitigations=,no_guest_host vmscape=on", EPYC, ["CVE-2025-40300"]),
    ],
)
def test_a_switch_of_a_part_or_a_vector_opens_it(cmdline, cpu, cves):
    found = exposure(state(kernel="6.18", cmdline=cmdline), cpu)
    assert [cve for entry in found for cve in entry.cves] == cves


@pytest.mark.parametrize("cpu", [XEON, EPYC, ""])
def test_giving_up_every_vector_is_switching_all_off(cpu):
    everything = opened(state(cmdline="mitigations=off"), cpu)
    assert opened(state(cmdline=NO_VECTORS), cpu).keys() == everything.keys()
    assert all(entry.assumed for entry in everything.values())
    assert ("spec_rstack_overflow" in everything) == ("tsa" in everything) == (cpu != XEON)
    assert ("mds" in everything) == (cpu != EPYC)
    assert ("ghostwrite" in everything) == (not cpu)


def test_a_process_that_cannot_opt_in_is_no_safer_than_one_that_does_not():
    for text, process in (("", "always enabled"), (", IBPB: conditional", "conditional enabled")):
        texts = {"spectre_v2": f"Mitigation: Retpolines{text}"}
        [entry] = exposure(state(vulnerabilities=texts, process={"indirect_branch": process}))
        assert entry.cves == ["CVE-2017-5715"]


@pytest.mark.parametrize(
    ("name", "text", "vectors"),
    [
        ("meltdown", "Vulnerable", ["user_kernel"]),
        ("spec_store_bypass", "Vulnerable", ["user_user"]),
        ("vmscape", "Vulnerable", ["guest_host"]),
        ("spec_rstack_overflow", "Vulnerable", [*VECTORS[:4]]),
        ("l1tf", FLUSHING, ["user_kernel", "guest_host", "cross_thread"]),
        ("spectre_v2", "Vulnerable", [*VECTORS]),
        ("spectre_v2", "Mitigation: IBRS; BHI: Vulnerable", ["user_kernel", "guest_host"]),
        (
            "spectre_v2",
            "Mitigation: IBRS; IBPB: disabled",
            ["user_user", "guest_guest", "cross_thread"],
        ),
        ("itlb_multihit", "KVM: Vulnerable", []),
    ],
)
def test_an_exposure_has_the_vectors_of_the_kernels_table(name, text, vectors):
    assert opened(reported(**{name: text}))[name].vectors == vectors


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"vulnerabilities": {"meltdown": "Not affected"}}, {"cmdline": "kpti=0"}),
        ({"smt": 8}, {"smt": 4}),
        ({}, {"cmdline": "smt=1"}),
    ],
)
def test_these_are_two_configurations(one, other):
    old, new = state(**one), state(**one | other)
    assert old.key != new.key
    assert len(changes(old, new)) == 1


@pytest.mark.parametrize(
    ("name", "text", "asked"),
    [
        (
            "spec_store_bypass",
            "Mitigation: Kernel entry/exit barrier (eieio)",
            {"process": {"store_bypass": "vulnerable"}},
        ),
        (
            "spectre_v2",
            "Vulnerable: eIBRS with unprivileged eBPF",
            {"process": {"indirect_branch": "conditional enabled"}},
        ),
        (
            "spec_rstack_overflow",
            "Mitigation: Reduced Speculation",
            {"cmdline": "spec_rstack_overflow=ibpb-vmexit"},
        ),
    ],
)
def test_these_are_one_configuration(name, text, asked):
    fuller = state(vulnerabilities={name: text}, **asked)
    assert (fuller.key, fuller.warnings) == (reported(**{name: text}).key, ())


@pytest.mark.parametrize(
    "variant",
    [
        {"spec_rstack_overflow": "Vulnerable: Microcode, no safe RET"},
        {"spec_rstack_overflow": "Vulnerable"},
        {"spec_rstack_overflow": "Mitigation: IBPB"},
        {"spectre_v2": "Mitigation: Enhanced IBRS; IBPB: conditional; BHI: Vulnerable"},
    ],
)
def test_the_stock_kernel_is_named_so_beside_a_variant(variant):
    stock = MITIGATED | {
        "spectre_v2": "Mitigation: Enhanced IBRS; IBPB: conditional; BHI: BHI_DIS_S",
        "spec_rstack_overflow": "Mitigation: Safe RET",
    }
    off = UNMITIGATED | {"spec_rstack_overflow": "Vulnerable"}
    found = names([reported(**texts) for texts in (off, stock | variant, stock)])
    assert (found[0], found[2]) == ("mitigations off", "default mitigations")
    assert found[1].startswith("mitigations on")
    assert found[1] != "mitigations on"


@settings(max_examples=200, derandomize=True)
@given(CONFIGS, CONFIGS)
def test_an_all_clear_needs_two_reports_that_leave_the_same_open(one, other):
    old, new = state(**one), state(**other)
    forth, back = weigh(old, new), weigh(new, old)
    assert (forth.opens, forth.closes, forth.is_known) == (back.closes, back.opens, back.is_known)
    if forth.is_known and not (forth.opens or forth.closes):
        assert old.evidence == new.evidence == "report"
        assert named(exposure(old)) == named(exposure(new))

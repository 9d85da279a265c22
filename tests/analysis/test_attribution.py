from pytest import approx

from spectax.analysis.attribution import attribute
from tests.support.records import boots, config, machine

OFF = {"meltdown": "Vulnerable", "spectre_v2": "Vulnerable", "mds": "Vulnerable"}
PTI = {"meltdown": "Mitigation: PTI"}
RETPOLINE = {"spectre_v2": "Mitigation: Retpolines"}
CLEARING = {"mds": "Mitigation: Clear CPU buffers"}


def setup(label, value, on=None, test="a", **settings):
    runs = boots([[value * drift] for drift in (0.999, 1, 1.001)], test=test)
    return config(label, runs, vulnerabilities=OFF | (on or {}), **settings)


def costs(*configs):
    return {
        (*(change.name for change in cost.changes), found.context): approx(row.relative)
        for cost in attribute(machine(*configs)).costs
        for found in cost.contexts
        for row in found.workloads
    }


def test_one_difference_is_its_cost_in_that_context_from_off_to_on():
    assert costs(
        setup("pti", 80, PTI, pcid=False),
        setup("pti + pcid", 95, PTI, pcid=True),
        setup("pcid", 100, pcid=True),
        setup("off", 100, pcid=False),
    ) == {
        ("meltdown", "with PCID"): 0.95,
        ("meltdown", "without PCID"): 0.8,
        ("pcid", "with PTI"): 95 / 80,
        ("pcid", "without PTI"): 1,
    }


def test_what_only_changed_together_stays_a_group():
    host = machine(
        setup("all", 63, PTI | RETPOLINE | CLEARING), setup("off", 100), setup("pti", 90, PTI)
    )
    alone, together = attribute(host).costs
    assert (alone.title, alone.group, together.group) == ("PTI", False, True)
    assert [change.name for change in together.changes] == ["spectre_v2", "mds"]
    (found,) = together.contexts
    assert (found.context, found.workloads[0].relative) == ("with PTI", approx(0.7))
    assert [exposed.name for exposed in found.closes] == ["spectre_v2", "mds"]


def test_one_mitigation_in_two_kernels_words_is_one_cost():
    older = {"spectre_v2": "Mitigation: Full generic retpoline"}
    host = machine(
        setup("4.15 off", 100, kernel="4.15"),
        setup("4.15 on", 90, older, kernel="4.15"),
        setup("6.1 off", 100, kernel="6.1"),
        setup("6.1 on", 95, RETPOLINE, kernel="6.1"),
    )
    (cost,) = [cost for cost in attribute(host).costs if cost.title == "retpoline"]
    assert [found.context for found in cost.contexts] == ["on kernel 4.15", "on kernel 6.1"]


def test_no_combination_is_invented():
    found = costs(setup("off", 100), setup("pti", 90, PTI), setup("retpoline", 95, RETPOLINE))
    assert found == {("meltdown", "without retpoline"): 0.9, ("spectre_v2", "without PTI"): 0.95}


def test_switching_smt_off_is_the_change():
    assert costs(setup("no smt", 70, smt=False), setup("smt", 100, smt=True)) == {("smt", ""): 0.7}


def test_a_mitigation_goes_from_off_to_on_also_when_the_older_kernel_has_it():
    (cost,) = attribute(
        machine(setup("old", 90, PTI, kernel="4.9.0"), setup("new", 100, kernel="4.15.0"))
    ).costs
    assert (cost.group, cost.contexts[0].config.label) == (True, "old")


def test_configurations_that_show_nothing_are_listed():
    attribution = attribute(
        machine(setup("off", 100), setup("other", 9, PTI, test="b"), config("?", boots([[1]])))
    )
    assert attribution.costs == []
    assert [row.config.label for row in attribution.unattributed] == ["off", "other", "?"]
    assert "not reported" in attribution.unattributed[-1].reason


def kernel_steps(*configs):
    found = attribute(machine(*configs))
    steps = [(c.baseline.kernel, c.config.kernel) for cost in found.costs for c in cost.contexts]
    return [step for step in steps if len(set(step)) == 2], [one.kind for one in found.warnings]


def test_a_few_kernels_are_all_paired_and_many_only_with_their_neighbours():
    configs = [setup(f"k{n}", 100 - n, kernel=f"5.{n}") for n in range(12)]
    steps, warnings = kernel_steps(*configs[:8])
    assert (len(steps), warnings) == (28, [])
    neighbours = [(f"5.{n}", f"5.{n + 1}") for n in range(11)]
    assert kernel_steps(*configs) == (neighbours, ["neighbours-only"])
    mitigated = [setup(f"p{n}", 80, PTI, kernel=f"5.{n}") for n in range(12)]
    steps, _ = kernel_steps(*configs, *mitigated)
    assert sorted(steps) == sorted(neighbours * 2)


def test_a_neighbour_that_shares_no_test_is_passed_over():
    configs = [setup(f"k{n}", 100, kernel=f"5.{n}", test="b" if n == 4 else "a") for n in range(10)]
    steps, _ = kernel_steps(*configs)
    assert ("5.3", "5.5") in steps
    assert len(steps) == 8

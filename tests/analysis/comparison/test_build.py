import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from spectax.analysis.attribution import attribute
from spectax.analysis.capacity import capacity
from spectax.analysis.comparison.baseline import default_baseline
from spectax.analysis.comparison.build import compare
from spectax.analysis.comparison.filter import RowFilter, select
from spectax.analysis.comparison.types import Comparison
from spectax.analysis.curves import curves
from spectax.analysis.fleet.summary import summarise
from spectax.analysis.stats.interval import NO_SPREAD, ONE_SAMPLE
from spectax.model.errors import InputError, NotFoundError
from tests.support.across import across
from tests.support.records import against, boots, config, machine, result, run

OFF = {"meltdown": "Vulnerable", "spectre_v2": "Vulnerable"}
PTI = OFF | {"meltdown": "Mitigation: PTI"}
BOTH = PTI | {"spectre_v2": "Mitigation: Retpolines"}


def measured(label, vulnerabilities=None, test="select-only", **settings):
    runs = boots([[100], [101], [99]], test=test)
    return config(label, runs, vulnerabilities=vulnerabilities or {}, **settings)


def test_the_json_has_the_fields_of_the_contract_and_reads_back():
    comparison = compare(machine(measured("pti", PTI), measured("off", OFF)))
    document = comparison.model_dump(mode="json")
    assert (document["method"], document["threshold"]) == (2, 2)
    assert document["baseline"].items() >= {"id": "off", "boots": 3, "samples": 3}.items()
    (candidate,) = document["candidates"]
    change = {"name": "meltdown", "from": "Vulnerable", "to": "Mitigation: PTI"}
    assert candidate["changes"][0].items() >= change.items()
    shared = {"workload", "relative", "low", "high", "basis", "verdict", "provisional"}
    of_a_test = {"test", "params", "metric", "unit", "primary", "baseline_mean", "mean", "slowdown"}
    assert candidate["tests"][0].keys() >= shared | of_a_test
    assert candidate["workloads"][0].keys() >= shared | {"mean_slowdown", "worst_slowdown"}
    assert Comparison.model_validate_json(comparison.model_dump_json()) == comparison


def test_a_candidate_names_what_it_opens_and_closes():
    host = machine(
        measured("off", OFF), measured("pti", PTI), measured("both", BOTH), measured("?")
    )
    off, both, unreported = compare(host, baseline="pti").candidates
    assert [(e.name, e.cves) for e in off.opens] == [("meltdown", ["CVE-2017-5754"])]
    assert ([e.name for e in both.closes], both.subject) == (["spectre_v2"], "retpoline")
    assert off.closes == both.opens == unreported.opens == unreported.closes == []
    assert unreported.config.evidence == "none"


def test_candidates_with_the_same_changes_go_by_their_labels():
    host = machine(measured("off", OFF), measured("gcc", PTI), measured("clang", PTI))
    assert [candidate.subject for candidate in compare(host).candidates] == ["gcc", "clang"]


def test_a_guest_includes_what_its_host_opens():
    guests = [
        measured(n, PTI, hypervisor={"vulnerabilities": v}) for n, v in (("a", OFF), ("b", PTI))
    ]
    (candidate,) = compare(machine(*guests)).candidates
    assert [e.name for e in candidate.closes] == ["hypervisor.meltdown"]


@pytest.mark.parametrize(
    ("configs", "pinned", "expected"),
    [
        ([measured("both", BOTH), measured("off", OFF), measured("pti", PTI)], None, "off"),
        ([measured("unreported"), measured("both", BOTH)], None, "both"),
        ([measured("a", kernel="4.15.0"), measured("b", kernel="4.9.75")], None, "b"),
        ([measured("b"), measured("a")], None, "b"),
        (
            [measured("off", OFF, "other"), measured("both", BOTH), measured("pti", PTI)],
            None,
            "pti",
        ),
        ([measured("off", OFF), measured("pti", PTI)], "pti", "pti"),
        ([config("empty", vulnerabilities=OFF), measured("pti", PTI)], None, "pti"),
    ],
)
def test_the_default_baseline(configs, pinned, expected):
    assert default_baseline(machine(*configs, pinned=pinned)).id == expected


def test_a_pin_without_runs_gives_way_and_says_so():
    comparison = compare(machine(config("gone"), measured("a"), measured("b"), pinned="gone"))
    assert comparison.baseline.id == "a"
    assert [warning.code for warning in comparison.warnings] == ["pinned-baseline"]


def test_too_little_to_compare_is_a_warning():
    lone = compare(machine(measured("a"), config("empty")))
    assert (lone.candidates, lone.warnings[0].code) == ([], "no-candidates")
    assert compare(machine(config("empty"))).baseline.runs == 0
    candidate = against(boots([[1]]), [])
    assert [row.lone.of_baseline for row in candidate.skipped] == [True]
    assert [warning.code for warning in candidate.warnings] == ["no-runs"]


def test_bad_requests_are_refused():
    host = machine(measured("a"), measured("b"))
    for options in ({"baseline": "x"}, {"candidates": ["b", "x"]}):
        with pytest.raises(NotFoundError, match="'x'"):
            compare(host, **options)
    with pytest.raises(NotFoundError):
        compare(machine())
    for threshold in (-1, 100, float("nan")):
        with pytest.raises(InputError, match="threshold"):
            compare(host, threshold=threshold)
    assert [c.config.id for c in compare(host, "a", ["b", "a", "b"]).candidates] == ["b"]


def test_only_shared_primary_tests_make_a_workload():
    def side(*extra, latency):
        secondary = result(latency, "a", metric="latency", unit="ms", primary=False)
        return [run(result([10, 11], "a"), secondary, *extra)]

    candidate = against(
        side(result([1e6], "only old"), result([0, 0], "zero"), latency=[1, 2]),
        side(result([1], "only new"), result([5], "zero"), latency=[9, 10]),
    )
    assert [(row.relative, row.test_count) for row in candidate.workloads] == [(1, 1)]
    assert {row.test: row.reason for row in candidate.skipped} == {
        "only old": "not run on new",
        "only new": "not run on old",
        "zero": "its mean is zero on old",
    }


@pytest.mark.parametrize("order", [1, -1])
def test_a_metric_that_any_run_calls_secondary_is_secondary(order):
    runs = [run(result([1, 2], primary=primary)) for primary in (True, False)[::order]]
    candidate = against(runs, [run(result([1, 2]))])
    assert (candidate.tests[0].primary, candidate.workloads) == (False, [])
    assert {"primary", "no-primary"} <= {warning.code for warning in candidate.warnings}


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ([run(result([100]))], [run(result([49, 51]))], ONE_SAMPLE),
        ([run(result([100] * 5))], [run(result([50] * 5))], NO_SPREAD),
        (boots([[0.1 + 0.2], [0.3]]), boots([[0.15], [0.15]]), NO_SPREAD),
    ],
)
def test_single_and_tied_samples_give_a_ratio_but_no_interval(old, new, note):
    sound = run(result([10, 11], "sound"))
    candidate = against([*old, sound], [*new, sound])
    test, workload = candidate.tests[0], candidate.workloads[0]
    assert (test.relative, workload.relative) == approx((0.5, 0.5**0.5))
    assert test.note == note
    for row in (test, workload):
        assert (row.low, row.high, row.basis, row.verdict) == (None, None, "none", "inconclusive")
    assert ("no-spread" in [w.code for w in candidate.warnings]) == (note == NO_SPREAD)


def test_ties_on_one_side_still_give_an_interval():
    (test,) = against([run(result([100] * 5))], [run(result([49, 50, 51]))]).tests
    assert (test.verdict, test.baseline_side.low) == ("slower", None)


@pytest.mark.parametrize("scale", [1e306, 1e-310])
def test_the_ends_of_the_range_give_the_same_answer(scale):
    def test_at(scale):
        sides = ([[170, 160], [175]], [[150, 140], [141]])
        return against(*(boots([[v * scale for v in b] for b in s]) for s in sides)).tests[0]

    far, usual = test_at(scale), test_at(1)
    assert (far.relative, far.low, far.high) == approx((usual.relative, usual.low, usual.high))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (result([1e308]), result([1e-320])),
        (result([1], unit="ns"), result([1e308], unit="h")),
        (result([1], unit="h"), result([1e-320], unit="ns")),
    ],
)
def test_a_ratio_out_of_range_is_skipped(old, new):
    candidate = against([run(old)], [run(new)])
    assert candidate.tests == []
    assert "out of range" in candidate.skipped[0].reason


def test_an_interval_too_wide_to_state_is_dropped():
    old, new = (
        [run(result([v]), boot=boot, interleaved=True) for boot, v in zip("ab", vs, strict=True)]
        for vs in ([1, 1e-200], [1e-200, 1])
    )
    (test,) = against(old, new).tests
    assert (test.relative, test.high) == (1, None)
    assert "no interval" in test.note


awkward = st.sampled_from([0, 5e-324, 1e-320, 1e-300, 1e-14, 1, 1, 1.5, 2, 1e14, 1e308, 1.7e308])
results = st.tuples(st.lists(awkward, min_size=1, max_size=6), st.sampled_from(["ns", "s", "h"]))
some_runs = st.lists(
    st.tuples(st.lists(results, min_size=1, max_size=3), st.sampled_from([None, "a", "b", "b"])),
    max_size=6,
)


@settings(max_examples=150)
@given(some_runs, some_runs, st.booleans())
def test_whatever_was_accepted_gives_finite_numbers(old, new, interleaved):
    def runs(described):
        return [
            run(
                *(result(v, unit=unit, params={"n": n}) for n, (v, unit) in enumerate(found)),
                boot=boot,
                interleaved=interleaved,
            )
            for found, boot in described
        ]

    host = machine(
        config("off", runs(old), vulnerabilities=OFF), config("pti", runs(new), vulnerabilities=PTI)
    )
    comparison = compare(host, "off", ["pti"])
    views = [capacity(comparison, 10**6, 100, 1), attribute(host), *curves(comparison)]
    for view in (comparison, across([summarise(host)], "oltp"), *views):
        assert not any(word in repr(view) for word in ("=inf", "=-inf", "=nan"))
    for row in comparison.candidates[0].tests + comparison.candidates[0].workloads:
        assert row.low is None or 0 < row.low <= row.relative <= row.high


def grid():
    def side(label, factor):
        tests = [
            result([factor * 100 + noise for noise in (0, 1, 2)], name, workload, params={"n": n})
            for workload, name in (("redis", "GET"), ("olap", "Q10"), ("olap", "Q2"))
            for n in (100, 20)
        ]
        return config(label, [run(*tests)])

    return compare(machine(side("old", 1), side("new", 0.9)))


def test_rows_come_in_natural_order_with_lasting_ids():
    tests = grid().candidates[0].tests
    names = [f"{test.test}/{test.params['n']}" for test in tests]
    assert names == ["Q2/20", "Q2/100", "Q10/20", "Q10/100", "GET/20", "GET/100"]
    assert len({test.id for test in tests}) == 6
    # Links hold ids.
    assert tests[0].id == "495ce6692840"


def test_a_filter_only_hides_rows():
    whole = grid()
    tests, workloads = whole.candidates[0].tests, whole.candidates[0].workloads
    for filters, rows, summaries in (
        ({"workload": ["Redis"]}, tests[4:], workloads[1:]),
        ({"test": ["q2", tests[3].id]}, [*tests[:2], tests[3]], workloads[:1]),
        ({"param": ["n = 20.0"]}, tests[::2], workloads),
        ({"param": ["n=20", "n=100"], "workload": [""]}, tests, workloads),
        ({"param": ["other=1"]}, [], []),
    ):
        (shown,) = select(whole, RowFilter(**filters)).candidates
        assert (shown.tests, shown.workloads) == (rows, summaries)
    assert len(whole.candidates[0].tests) == 6
    with pytest.raises(InputError, match="NAME=VALUE"):
        select(whole, RowFilter(param=["n"]))

"""Steps, in seeded simulation. docs/method.md gives the rates from many more histories."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from spectax.analysis.history import steps as steps_module
from spectax.analysis.history.detection import find_shifts
from spectax.model.records import Measurements
from tests.analysis.history.rates import share_with_noisy_nights, share_with_steps, steps_in
from tests.support.nightly import day, nightly, nightly_runs
from tests.support.records import config, machine


def sides(old, new):
    return machine(config("off", old, flags={"pti": "off"}), config("on", new, flags={"pti": "on"}))


@pytest.mark.parametrize(("tests", "histories"), [(1, 300), (20, 150)])
def test_few_unchanged_histories_show_a_step(tests, histories):
    assert share_with_steps([0.99] * 40, histories, tests=tests) <= 0.05


def test_the_risk_holds_when_it_is_shared_among_many_series():
    histories, series = 400, 100
    noise = np.random.default_rng(3).normal(0, 0.03, (40, histories * series))
    shifts = find_shifts(noise, np.arange(40), steps_module.RISK / series)
    assert len({shift.column // series for shift in shifts}) <= 0.05 * histories


@pytest.mark.parametrize(("level", "nights"), [(0.94, 10), (0.75, 3)])
def test_a_step_is_found_soon(level, nights):
    assert share_with_steps([0.99] * (40 - nights) + [level] * nights, 60) >= 0.95


@pytest.mark.parametrize("bad", [[0], [20], [37], [39], [38, 39]])
def test_a_bad_night_or_two_are_no_step(bad):
    levels = [0.75 if night in bad else 0.99 for night in range(40)]
    assert share_with_steps(levels, 40, tests=3) <= 0.05


@pytest.mark.parametrize(("first", "nights"), [(45, 15), (20, 20), (0, 15)])
def test_noisy_nights_are_no_step(first, nights):
    assert share_with_noisy_nights(first, nights, 60) <= 0.05


def test_nights_that_are_three_times_as_noisy_are_no_step():
    noise = np.random.default_rng(0).normal(0, [0.014] * 45 + [0.042] * 15, (500, 60))
    shifts = find_shifts(noise.T, np.arange(60), steps_module.RISK)
    assert len({shift.column for shift in shifts}) / len(noise) <= 0.06


def test_a_history_that_ends_in_noisy_nights_has_no_step():
    _, off, on = np.loadtxt(Path(__file__).with_name("noisy-nights.txt")).T
    assert find_shifts(np.log(on / off)[:, None], np.arange(len(off)), steps_module.RISK) == []


def test_a_large_step_is_found_among_noisy_nights():
    noise = np.random.default_rng(0).normal(0, [0.015] * 45 + [0.12] * 15)
    [step] = steps_in(nightly(np.exp(noise) * ([0.9] * 45 + [0.5] * 15)))
    assert step.at == day(45)


def test_a_step_tells_when_and_how_far():
    [step] = steps_in(nightly([0.99] * 27 + [0.75] * 3, tests=5))
    assert (step.at, step.workload, step.test, step.changes) == (day(27), "oltp", None, [])
    assert (step.before, step.after) == pytest.approx((0.99, 0.75), abs=0.01)
    assert (step.nights_before, step.nights_after) == (27, 3)


def test_a_duration_that_grows_is_a_fall():
    [step] = steps_in(nightly([1] * 10 + [1.25] * 5, unit="s"))
    assert step.after == pytest.approx(0.8, abs=0.02)


def test_a_change_that_is_undone_is_two_steps():
    found = steps_in(nightly([0.99] * 15 + [0.85] * 6 + [0.99] * 19))
    assert [step.at for step in found] == [day(21), day(15)]


def test_one_test_of_many_has_a_step_of_its_own():
    old, new = nightly_runs([1] * 30, tests=40)
    for run in new[20:]:
        changed = list(run.measurements)
        changed[7] = changed[7]._replace(mean=changed[7].mean * 0.85)
        run.measurements = Measurements.of(changed)
    [step] = steps_in(sides(old, new))
    assert (step.test.test, step.at) == ("test 7", day(20))


def test_a_new_test_or_unit_is_no_step():
    old, new = nightly_runs([1] * 30, tests=2, unit="s")
    for run in new[15:]:
        first, second = run.measurements
        in_ms = replace(first.test, unit="ms", spelling="in ms")
        changed = [
            first._replace(test=in_ms, mean=first.mean * 1000),
            second._replace(mean=second.mean * 2),
        ]
        run.measurements = Measurements.of(changed)
    for run in (*old[:15], *new[:15]):
        run.measurements = Measurements.of([run.measurements[0]])
    assert steps_in(sides(old, new)) == []


def test_a_weekly_baseline_does_not_turn_its_noise_into_steps():
    pairs = (nightly_runs([0.99] * 42, seed=seed, shared_days=False) for seed in range(100))
    assert sum(bool(steps_in(sides(old[3::7], new))) for old, new in pairs) <= 5


def test_a_step_tells_what_changed_in_the_environment():
    old, new = nightly_runs([0.99] * 10 + [0.8] * 5)
    for night, run in enumerate(new):
        run.environment = {"postgres": "16.2" if night < 10 else "17.0", "governor": "performance"}
    [step] = steps_in(sides(old, new))
    assert [(c.name, c.old, c.new) for c in step.changes] == [("postgres", "16.2", "17.0")]


def test_few_nights_are_not_even_paired(monkeypatch):
    monkeypatch.setattr(steps_module, "tracks_of", None)
    assert steps_in(nightly([1, 1, 1, 0.5, 0.5], boots=3)) == []

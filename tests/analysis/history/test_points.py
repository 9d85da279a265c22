from datetime import timedelta

import pytest

from spectax.analysis.comparison.build import compare
from spectax.analysis.comparison.recent import latest_boots
from spectax.analysis.history.build import MOST_POINTS, Scope, history
from spectax.analysis.history.steps import RISK, latest_first, steps_of
from spectax.analysis.history.tracks import tracks_of
from spectax.model.bundle import CampaignRound
from tests.support.nightly import day, nightly


def history_of(record, by="date"):
    tracks = tracks_of(record.configs, "off")
    steps = latest_first([steps_of(track, RISK) for track in tracks])
    return history(record, record.configs[0], tracks, steps, Scope(by, "workloads", 2, {"oltp"}))


def test_a_point_is_the_comparison_of_its_runs():
    record = nightly([0.9], boots=3, tests=4)
    [point] = history_of(record).series[0].points
    [row] = compare(record).candidates[0].workloads
    assert (point.relative, point.low, point.high) == (row.relative, row.low, row.high)
    assert (point.basis, point.provisional) == ("boots", False)


@pytest.mark.parametrize("level", ["hosts", "rounds"])
def test_pools_and_campaigns_are_paired_within_a_point(level):
    record = nightly([0.9] * 2, boots=3)
    for side in record.configs:
        for number, run in enumerate(side.runs):
            if level == "hosts":
                run.host = f"db-{number % 3}"
            else:
                run.campaign = CampaignRound(id="nightly", round=number + 1)
    assert [point.paired_by for point in history_of(record).series[0].points] == [level] * 2


def test_a_job_that_runs_past_midnight_is_one_night():
    record = nightly([0.9] * 4, boots=3)
    for side in record.configs:
        for run in side.runs:
            run.measured_at -= timedelta(hours=2)
    assert [len(period.run_ids) for period in history_of(record).periods] == [3] * 4


def test_each_point_has_the_nearest_baseline():
    record = nightly([0.9] * 7)
    off = record.configs[0]
    off.runs = [off.runs[0], off.runs[5]]
    first, second = ([run.id] for run in off.runs)
    assert [p.baseline_run_ids for p in history_of(record).periods] == [first] * 3 + [second] * 4


def test_a_long_history_joins_nights_but_never_across_a_step():
    found = history_of(nightly([0.99] * 301 + [0.75] * 99))
    assert len(found.periods) <= MOST_POINTS + 1
    assert sum(period.nights for period in found.periods) == 400
    assert not any(period.at < day(301) < period.until for period in found.periods)


def test_the_latest_boots_are_counted_on_each_host_or_else_by_night():
    record = nightly([0.9] * 4, boots=2)
    pool, unnamed = record.configs
    for number, run in enumerate(pool.runs):
        run.host = f"db-{number % 2}"
    for run in unnamed.runs:
        run.boot_id = None
    assert [c.runs for c in latest_boots(record, 3).configs] == [pool.runs[2:], unnamed.runs[2:]]

import json

import pytest

from spectax.model.errors import InputError
from tests.support.tools import metrics, output, primaries, read, warnings

TEXT, JSON = output("fio/groups.txt"), output("fio/groups.json")
USUAL = {"engine": "psync", "depth": 1}


def later(seconds, **changes):
    """The JSON report again, as if printed so many seconds later."""
    document = json.loads(JSON)
    document["timestamp"] += seconds
    for job in document["jobs"]:
        job.update(changes)
    return json.dumps(document, indent=2) + "\n"


@pytest.mark.parametrize("text", [TEXT, JSON, JSON + TEXT], ids=["text", "JSON", "both"])
def test_one_run_gives_the_same_tests_however_it_is_printed(text):
    reading = read(text)
    assert primaries(reading) == [
        # The text rounds this rate to 15.1k.
        (
            "fio a",
            {"pattern": "randread", "block": 4096, "jobs": 2, **USUAL},
            [pytest.approx(15086.38)],
        ),
        (
            "fio b",
            {"pattern": "write", "block": 65536, "jobs": 1, **USUAL},
            [pytest.approx(149.8371)],
        ),
    ]
    assert [r.samples[0] for r in reading.results[1:3]] == pytest.approx([58.9, 0.1305], rel=1e-3)
    assert not reading.warnings


def test_clones_are_summed_and_are_not_repeats():
    found = metrics(read(output("fio/clones.txt")))
    assert found["throughput"] == [pytest.approx(5815 + 6078 + 5304 + 5675, abs=4)]
    assert found["transfer of reads"] == [43.4]
    assert found["latency of reads"] == [pytest.approx(0.15114, abs=1e-5)]


def test_only_the_last_running_total_counts():
    assert metrics(read(output("fio/status-interval.txt")))["throughput"] == [
        pytest.approx(99.85, abs=0.01)
    ]
    assert len(read(JSON + later(10, elapsed=12)).results[0].samples) == 1
    assert len(read(JSON + later(2, elapsed=3)).results[0].samples) == 2


def test_failed_json_runs_are_left_out():
    reading = read(JSON + later(60, error=5) + "fio: terminating on signal 2\n" + later(120))
    assert primaries(reading) == primaries(read(JSON))
    assert "error 5" in warnings(reading)
    assert "signal 2" in warnings(reading)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (output("fio/failed.txt"), "line 8: .*error 22"),
        (output("fio/interrupted.txt"), "signal 15"),
        (TEXT[: TEXT.index("Run status")], "cut short"),
        (TEXT[TEXT.index("Starting") :], "its head"),
    ],
    ids=["error", "signal", "no end", "no head"],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_sorted_keys_change_nothing():
    resaved = json.dumps(json.loads(JSON), sort_keys=True, indent=2)
    assert primaries(read(resaved)) == primaries(read(JSON))


def test_a_report_with_a_missing_rate_is_left_out():
    reading = read(JSON + later(60, write={"iops": None, "bw": 1}))
    assert primaries(reading) == primaries(read(JSON))
    assert "`iops`" in warnings(reading)


def test_a_group_of_unlike_jobs_is_one_test_in_text_and_json():
    text, document = (primaries(read(output(f"fio/group-reporting.{e}"))) for e in ("txt", "json"))
    assert text == [("fio a", {"group": True}, [pytest.approx(17021 / 1.002 + 98196 / 1.005)])]
    assert document == [("fio a", {"group": True}, [pytest.approx(16063.872 + 105367.632)])]

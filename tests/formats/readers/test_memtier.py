import json

import pytest

from spectax.model.errors import InputError
from tests.support.tools import metrics, output, primaries, read, warnings

HEAD = "2         Threads\n5         Connections per thread\n10        Seconds\n"


def table(title, sets, gets):
    rows = {"Sets": sets, "Gets": gets, "Waits": 0, "Totals": sets + gets}
    return f"{title}\nType  Ops/sec  Hits/sec  Avg. Latency  p99.9 Latency  KB/sec\n" + "".join(
        f"{name}  {rate:.2f}  ---  1.25000  4.50000  2048.00\n" for name, rate in rows.items()
    )


def document(configuration=None, **totals):
    latencies = {"Latency": 1.25, "Percentile Latencies": {"p99.90": 4.5}, "KB/sec": 2048}
    stats = {"Sets": {"Ops/sec": 10}, "Gets": {"Ops/sec": 100}, "Waits": {"Ops/sec": 0}}
    return json.dumps(
        {
            "configuration": {"pipeline": 1, "authenticate": "secret", **(configuration or {})},
            "run information": {"Threads": 2, "Connections per thread": 5},
            "ALL STATS": {**stats, "Totals": {"Ops/sec": 110, **latencies, **totals}},
        },
        indent=1,
    )


def test_a_saved_report():
    reading = read(output("memtier/text.txt"))
    assert primaries(reading) == [("memtier SET+GET", {"threads": 2, "clients": 10}, [45102.75])]
    assert metrics(reading) == {
        "throughput": [45102.75],
        "latency": [0.441],
        "latency p50": [0.415],
        "latency p99": [0.999],
        "latency p99.9": [2.207],
        "transfer": [1.875],
    }
    assert {result.workload for result in reading.results} == {"redis"}


def test_a_saved_json_file():
    reading = read(output("memtier/pipelined.json"))
    params = {"threads": 2, "clients": 10, "pipeline": 8, "payload": 256, "ratio": "1:4"}
    assert primaries(reading) == [("memtier SET+GET", params, [200002.5])]
    assert metrics(reading) == {
        "throughput": [200002.5],
        "latency": [0.8],
        "latency p50": [0.767],
        "latency p99": [1.615],
        "latency p99.9": [2.959],
        "transfer": [20],
    }


def test_text_and_json_give_the_same():
    reading = read(HEAD + table("ALL STATS", 10, 100))
    assert primaries(reading) == [("memtier SET+GET", {"threads": 2, "clients": 5}, [110])]
    assert metrics(reading)["latency p99.9"] == [4.5]
    assert reading == read(f"$ cat out.json\n{document()}\n$ ")


def test_json_tells_the_pipeline():
    assert read(document({"pipeline": 8})).results[0].params["pipeline"] == 8


def test_nan_in_json_is_no_figure():
    assert "latency" not in metrics(read(document().replace("1.25", "-nan")))


def test_of_several_runs_the_average_is_the_sample():
    extremes = HEAD + table("BEST RUN RESULTS", 12, 120) + table("WORST RUN RESULTS", 9, 90)
    found = metrics(read(extremes + table("AGGREGATED AVERAGE RESULTS (3 runs)", 10, 100)))
    assert (found["throughput"], found["throughput of best run"]) == ([110], [132])
    with pytest.raises(InputError, match="incomplete"):
        read(extremes)


def test_other_mixes_are_other_tests():
    text = "".join(HEAD + table("ALL STATS", *mix) for mix in [(50, 0), (50, 50), (20, 80)])
    assert [(test, params.get("ratio")) for test, params, _ in primaries(read(text))] == [
        ("memtier SET", None),
        ("memtier SET+GET", "1:1"),
        ("memtier SET+GET", "1:4"),
    ]


def test_errors():
    error = "server 127.0.0.1:6379 handle error response: -NOAUTH\n"
    with pytest.raises(InputError, match="NOAUTH"):
        read(error + HEAD + table("ALL STATS", 10, 100))
    few = document(**{"Count": 1100, "Connection Errors": 2})
    assert "2 connection errors" in warnings(read(few))


def test_each_printed_run_is_a_sample_and_their_average_is_none():
    assert metrics(read(output("memtier/all-runs.txt")))["throughput"] == [1e5, 1.1e5, 1.5e5]


def test_an_entry_for_each_second_is_past_no_limit():
    assert metrics(read(output("memtier/300-seconds.json")))["throughput"] == [100_000]

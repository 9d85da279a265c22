"""Other people's output of the system benchmarks."""

import pytest

from tests.support.importing import bundles
from tests.support.shared import DATA

SAMPLES = DATA.parent / "samples" / "tools"


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="no folder of public samples")
@pytest.mark.parametrize(
    ("path", "test", "figures"),
    [
        (SAMPLES / "lmbench-3.0-raw.txt", "lmbench Simple syscall", [[0.3341]]),
        (SAMPLES / "unixbench-5.1.3-two-passes.log", "unixbench index", [[629.8], [1115.1]]),
        (SAMPLES / "fio-2.2.10-five-runs.log", "fio randread", [[999] * 5]),
        (SAMPLES / "iperf3-tcp.txt", "iperf3 TCP", [[54.1]]),
        (DATA / "unreadable/unixbench-perfkit.txt", "unixbench index", [[1825.8], [4596.2]]),
    ],
)
def test_public_files(path, test, figures):
    [bundle] = bundles(path.read_bytes())
    results = [result for result in bundle.results if result.test == test]
    assert [list(r.samples) for r in results if r.metric == results[0].metric] == figures

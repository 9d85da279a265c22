"""The readers, in the order in which they are asked whether they know a text."""

from spectax.formats.readers import (
    ab,
    hackbench,
    hyperfine,
    iperf3,
    lmbench,
    memtier,
    netperf,
    perf_bench,
    perf_stat,
    pgbench,
    psql,
    redis_benchmark,
    stress_ng,
    sysbench,
    time,
    unixbench,
    wrk,
)
from spectax.formats.readers.csv import reader as table
from spectax.formats.readers.fio import reader as fio
from spectax.formats.readers.phoronix import reader as phoronix
from spectax.formats.toolkit.reading import Reader

# A benchmark's own figures outrank those of a timer around it, and of the psql that set it up.
READERS: tuple[Reader, ...] = (
    phoronix.READER,
    memtier.READER,
    hyperfine.READER,
    pgbench.READER,
    sysbench.READER,
    wrk.READER,
    ab.READER,
    hackbench.READER,
    redis_benchmark.READER,
    perf_bench.READER,
    lmbench.READER,
    unixbench.READER,
    stress_ng.READER,
    fio.READER,
    iperf3.READER,
    netperf.READER,
    psql.READER,
    perf_stat.READER,
    time.READER,
    table.READER,
)

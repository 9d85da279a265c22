"""How the time of `spectax upload` grows with the number of a study's files."""

import random
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import psycopg

from bench.contenders import running_spectax
from bench.figures import heading, interleave, milliseconds, ratios, show, show_target
from bench.resources import cpu_seconds
from tests.support.postgres import Postgres
from tests.support.server import SPECTAX, clean_environment
from tests.support.studies import PTI_OFF_HOST, PTI_ON_HOST, pgbench_log

FEW, MANY = 150, 1500
_OPTIONS = ("--pattern={machine}/{label}/{boot}/*.log", "--cpu-model=EPYC 7302", "--kernel=6.1")


def measure_imports(postgres: Postgres, rounds: int) -> None:
    heading(f"A simulated study of {MANY:,} logs, beside one of {FEW}, each into an empty database")
    found = interleave(rounds, {str(n): partial(_upload, postgres, n) for n in (FEW, MANY)})
    (few, few_cpu), (many, many_cpu) = (zip(*found[str(n)], strict=True) for n in (FEW, MANY))
    show(f"{FEW} files", few, "ms")
    show(f"{MANY:,} files", many, "ms")
    show_target("ten times the files: time", ratios(many, few), "×", most=12)
    show_target("ten times the files: the server's CPU", ratios(many_cpu, few_cpu), "×", most=12)


def _upload(postgres: Postgres, files: int) -> tuple[float, float]:
    """Give the command's time, and the CPU time of the server and its database."""
    with (
        tempfile.TemporaryDirectory() as folder,
        running_spectax(postgres.new_database()) as spectax,
    ):
        _write_study(Path(folder), files)
        server = spectax.server
        environment = clean_environment(SPECTAX_URL=server.url, SPECTAX_TOKEN=server.token)
        command = [*SPECTAX, "upload", folder, *_OPTIONS]
        pids = spectax.pid, _postmaster(server.database_url)
        before = sum(map(cpu_seconds, pids))
        took = milliseconds(
            lambda: subprocess.run(command, env=environment, check=True, capture_output=True)
        )
        return took, sum(map(cpu_seconds, pids)) - before


def _postmaster(url: str) -> int:
    with psycopg.connect(url) as connection:
        status = Path(f"/proc/{connection.info.backend_pid}/status").read_text()
    return int(status.partition("PPid:")[2].split()[0])


def _write_study(folder: Path, files: int) -> None:
    for number, tps in enumerate(random.Random(2018).sample(range(100_000, 110_000), files)):
        label, host = (("off", PTI_OFF_HOST), ("on", PTI_ON_HOST))[number % 2]
        boot = folder / "db" / label / f"boot-{number % 5}"
        boot.mkdir(parents=True, exist_ok=True)
        (boot.parent / "host.txt").write_text(host)
        (boot / f"run-{number}.log").write_text(pgbench_log(tps))

"""This tree beside an earlier commit of Spectax, each with a database of its own."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench.contenders import (
    ROUTINE,
    UPLOAD_KINDS,
    Document,
    Spectax,
    new_bundle,
    running_spectax,
    spare_machines,
)
from bench.figures import heading, interleave, ratios, show, show_target
from bench.resources import cpu_seconds
from tests.support.postgres import Postgres

RELEASE = "3cdb67a"
UPLOADS = 100
"""How many uploads each server gets in a round."""
PAGES = 20

_REPOSITORY = Path(__file__).resolve().parents[1]


class UploadCost(NamedTuple):
    """Milliseconds for one upload."""

    elapsed: float
    cpu: float
    """Of the server and PostgreSQL together. A busy machine disturbs it less than `elapsed`."""


def compare_with(revision: str, postgres: Postgres, rounds: int) -> None:
    with (
        unpacked(revision) as source,
        running_spectax(postgres.new_database(), PYTHONPATH=str(source)) as earlier,
        running_spectax(postgres.new_database()) as current,
    ):
        servers = {"this tree": current, revision: earlier}
        pages = {name: _comparison_page(spectax) for name, spectax in servers.items()}
        heading(f"Comparison page of two runs, beside {revision}")
        timings = interleave(rounds, pages)
        for name in servers:
            show(name, timings[name], "ms")
        show(f"this tree ÷ {revision}", ratios(timings["this tree"], timings[revision]), "×")

        for kind, make_bundle in UPLOAD_KINDS.items():
            heading(f"An upload, with 4 clients and {kind}, beside {revision}")
            measures = {
                name: partial(_upload_cost, spectax, postgres, make_bundle)
                for name, spectax in servers.items()
            }
            costs = interleave(rounds, measures)
            for clock in UploadCost._fields:
                times = {name: [getattr(cost, clock) for cost in costs[name]] for name in servers}
                for name in servers:
                    show(f"{clock} time, {name}", times[name], "ms")
                ratio = ratios(times["this tree"], times[revision])
                show_target(f"{clock} time, this tree ÷ {revision}", ratio, "×", most=2)


@contextmanager
def unpacked(revision: str) -> Iterator[Path]:
    """Unpack a commit, and give the folder that holds its package."""
    with tempfile.TemporaryDirectory(prefix="spectax-against-") as folder:
        archive = f"{folder}/source.tar"
        subprocess.run(["git", "archive", "-o", archive, revision], cwd=_REPOSITORY, check=True)
        subprocess.run(["tar", "-xf", archive], cwd=folder, check=True)
        yield Path(folder) / "app"


def _comparison_page(spectax: Spectax) -> Callable[[], float]:
    """Warm the server up, and give a function that times a comparison of two runs."""
    spectax.upload(UPLOAD_KINDS[ROUTINE]() for _ in range(UPLOADS))
    spectax.upload(spare_machines())
    spectax.upload_and_rest(new_bundle("compared", label) for label in "ab")
    path = f"/compare?machine={spectax.receipts[-1]['machine_id']}"
    return lambda: spectax.time_pages([path] * PAGES)


def _upload_cost(
    spectax: Spectax, postgres: Postgres, make_bundle: Callable[[], Document]
) -> UploadCost:
    bundles = [make_bundle() for _ in range(UPLOADS)]
    postgres_pid = int((postgres.folder / "data/postmaster.pid").read_text().partition("\n")[0])
    before = cpu_seconds(spectax.pid) + cpu_seconds(postgres_pid)
    rate = spectax.upload(bundles)
    spent = cpu_seconds(spectax.pid) + cpu_seconds(postgres_pid) - before
    spectax.rest()
    return UploadCost(elapsed=1000 / rate, cpu=1000 * spent / UPLOADS)

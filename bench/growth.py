"""The same requests to a fleet of 100 machines and to one of 10,000."""

import json
import time
from collections.abc import Callable
from contextlib import closing
from itertools import cycle
from statistics import median

from bench.contenders import Document, Spectax, rerun, running_spectax
from bench.figures import heading, interleave, milliseconds, ratios, show, show_target
from bench.fleets import fleet_databases, original_runs
from bench.resources import resting_megabytes, settle
from tests.support.postgres import Postgres

SMALL, LARGE = 100, 10_000
PAGES = 10
MOST_GROWTH = 4
ACROSS_MACHINES = {"the overview": "/", "a workload's page": "/workloads/oltp"}
OF_A_WORKLOAD = {
    "a workload's second page": "/workloads/oltp?page=2",
    "a workload by CPU model": "/workloads/oltp?group=cpu",
    "a workload on one vendor": "/workloads/oltp?vendor=AMD",
}
OF_ONE_MACHINE = {
    "a machine's page": "/machines/{machine}",
    "a comparison": "/compare?machine={machine}",
    "a permalink": "/c/{slug}",
}

Measure = Callable[[], float]


class Fleet:
    def __init__(self, spectax: Spectax) -> None:
        self.spectax = spectax
        self._earlier = cycle(original_runs())
        began = time.perf_counter()
        spectax.rest()
        self.seconds_to_summarise = time.perf_counter() - began
        settle(spectax.server.database_url)
        with spectax.server.client() as client:
            listed = client.get("/api/v1/machines", params={"limit": PAGES}).json()["items"]
            self._machines = [machine["id"] for machine in listed]
            shared = (
                client.post("/api/v1/permalinks", json={"query": f"machine={machine}"})
                for machine in self._machines
            )
            self._slugs = [reply.json()["slug"] for reply in shared]

    def pages(self, pattern: str) -> Measure:
        pairs = zip(self._machines, self._slugs, strict=True)
        paths = [pattern.format(machine=machine, slug=slug) for machine, slug in pairs]
        return lambda: self.spectax.time_pages(paths)

    def upload_time(self) -> float:
        return 1000 / self.spectax.upload_and_rest(self._later_run() for _ in range(100))

    def after_an_upload(self, path: str) -> Measure:
        return lambda: time_after_upload(self.spectax, self._later_run, path)

    def _later_run(self) -> Document:
        """Make another boot of a configuration, on each of the first 100 machines in turn."""
        return rerun(next(self._earlier))


def time_after_upload(spectax: Spectax, make_bundle: Callable[[], Document], path: str) -> float:
    """Time a page straight after an upload, when one machine's summary is out of date."""
    with closing(spectax.connect()) as http:

        def once() -> float:
            http.request("/api/v1/runs", json.dumps(make_bundle()).encode(), 201)
            return milliseconds(lambda: http.request(path))

        return median(once() for _ in range(3))


def measure_growth(postgres: Postgres, rounds: int) -> None:
    small_url, large_url = fleet_databases(postgres, (SMALL, LARGE))
    with running_spectax(small_url) as one, running_spectax(large_url) as two:
        large, small = Fleet(two), Fleet(one)
        heading(f"Time at {LARGE:,} machines ÷ time at {SMALL}")
        show("summarising every machine, once", [large.seconds_to_summarise], "s")
        for name, path in ACROSS_MACHINES.items():
            show_growth(name, rounds, small.pages(path), large.pages(path), most=MOST_GROWTH)
        for name, path in ACROSS_MACHINES.items():
            after = small.after_an_upload(path), large.after_an_upload(path)
            show_growth(f"{name} after an upload", rounds, *after, most=MOST_GROWTH)
        for name, path in OF_A_WORKLOAD.items():
            show_growth(name, rounds, small.pages(path), large.pages(path), most=MOST_GROWTH)
        search = "/?q=xeon+pti"
        show_growth("a search", rounds, small.pages(search), large.pages(search))
        for name, pattern in OF_ONE_MACHINE.items():
            show_growth(name, rounds, small.pages(pattern), large.pages(pattern), most=1.3)
        show_growth("an upload", rounds, small.upload_time, large.upload_time, most=1.3)

        heading("Memory of a worker at rest, after all of that")
        at_small, at_large = resting_megabytes(one.pid, two.pid)
        show(f"with {SMALL} machines", [at_small], "MB")
        show(f"with {LARGE:,} machines", [at_large], "MB")
        show_target("ratio", [at_large / at_small], "×", most=1.2)


def show_growth(name: str, rounds: int, small: Measure, large: Measure, most: float = 0) -> None:
    found = interleave(rounds, {"small": small, "large": large})
    show(f"{name}, at the larger size", found["large"], "ms")
    growth = ratios(found["large"], found["small"])
    if most:
        show_target(f"{name}, ratio", growth, "×", most=most)
    else:
        show(f"{name}, ratio", growth, "×")

"""What an upload to a machine with years of nights costs the next reader."""

from collections.abc import Callable
from functools import partial

from bench.contenders import Spectax, running_spectax
from bench.figures import heading, interleave, ratios, show, show_target
from bench.nights import THREE_YEARS, YEAR, nightly_run, store_nights
from tests.support.postgres import Postgres

RENEWING = "/api/v1/overview"
SEARCH = "/api/v1/search?q=meltdown"


def measure_summaries(postgres: Postgres, rounds: int) -> None:
    with running_spectax(postgres.new_database()) as spectax:
        for nights in (YEAR, THREE_YEARS):
            store_nights(spectax, nights)
        measures: dict[str, Callable[[], float]] = {
            "renewing, a year": partial(_after_upload, spectax, YEAR, RENEWING),
            "renewing, three years": partial(_after_upload, spectax, THREE_YEARS, RENEWING),
            "a search, three years": partial(_after_upload, spectax, THREE_YEARS, SEARCH),
            "a search with no upload": partial(spectax.time_pages, [SEARCH]),
        }
        heading("The first request after an upload to a machine of many nights")
        found = interleave(rounds, measures)
    for name, timings in found.items():
        show(name, timings, "ms")
    renewing = found["renewing, three years"]
    growth = ratios(renewing, found["renewing, a year"])
    show("renewing: three years ÷ a year", growth, "×")
    show_target(
        "a search ÷ renewing", ratios(found["a search, three years"], renewing), "×", most=0.2
    )


def _after_upload(spectax: Spectax, nights: int, path: str) -> float:
    spectax.upload([nightly_run(f"nightly-{nights}", nights - 1, "on")])
    taken = spectax.time_pages([path])
    spectax.rest()
    return taken

"""Spectax beside LNT and the floor."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from bench.contenders import (
    ROUTINE,
    SAMPLES,
    TESTS,
    UPLOAD_KINDS,
    Document,
    Floor,
    Lnt,
    Spectax,
    new_bundle,
    running_lnt,
    running_spectax,
    spare_machines,
)
from bench.figures import heading, interleave, ratios, show, show_target
from bench.resources import disk_bytes, resting_megabytes, settle
from tests.support.postgres import Postgres

STORED_RUNS = 60
PAGES = 20
UPLOADS = {"Spectax": 200, "LNT": 8, "floor": 600}
"""How many uploads each contender gets in a round, which is a second or a few."""

Uploader = Callable[[Iterable[Document]], float]
"""Sends bundles, and gives how many went in a second."""


def measure_peers(postgres: Postgres, rounds: int) -> None:
    urls = {name: postgres.new_database() for name in UPLOADS}
    with running_lnt(urls["LNT"]) as lnt, running_spectax(urls["Spectax"]) as spectax:
        comparisons = _store_runs(spectax, lnt)
        for url in urls.values():
            settle(url)
        _compare_pages(spectax, lnt, comparisons, rounds)
        _compare_routine_uploads(spectax, lnt, urls, rounds)
        _compare_first_uploads(spectax, lnt, rounds)


def _store_runs(spectax: Spectax, lnt: Lnt) -> list[str]:
    """Give each one machine with 60 runs. Returns Spectax's comparisons of two single runs."""
    labels = [f"series {n % 4}" for n in range(STORED_RUNS - PAGES - 1)]
    labels += [f"single {n}" for n in range(PAGES + 1)]
    bundles = [new_bundle("bench-01", label) for label in labels]
    # LNT mishandles a new machine and new tests from several clients at once.
    lnt.upload(bundles[:1])
    lnt.upload(bundles[1:])
    spectax.upload(bundles[: -PAGES - 1])
    spectax.upload_and_rest(bundles[-PAGES - 1 :])
    ids = [receipt["config_id"] for receipt in spectax.receipts[-PAGES - 1 :]]
    return [f"/compare?baseline={ids[n]}&config={ids[n + 1]}" for n in range(PAGES)]


def _lnt_page(lnt: Lnt) -> Callable[[], float]:
    return lambda: lnt.time_comparisons(range(STORED_RUNS - PAGES + 1, STORED_RUNS + 1))


def _compare_pages(spectax: Spectax, lnt: Lnt, paths: list[str], rounds: int) -> None:
    heading(f"Comparison page: two runs of {TESTS} tests, {STORED_RUNS} runs stored")
    found = interleave(
        rounds, {"Spectax": lambda: spectax.time_pages(paths), "LNT": _lnt_page(lnt)}
    )
    for name, timings in found.items():
        show(name, timings, "ms")
    show_target("LNT ÷ Spectax", ratios(found["LNT"], found["Spectax"]), "×", least=3)

    heading("Memory a worker, after those pages")
    ours, theirs = resting_megabytes(spectax.pid, lnt.pid)
    show("Spectax", [ours], "MB")
    show("LNT", [theirs], "MB")


def _compare_routine_uploads(spectax: Spectax, lnt: Lnt, urls: dict[str, str], rounds: int) -> None:
    floor = Floor(urls["floor"])
    contenders = {"Spectax": spectax.upload_and_rest, "LNT": lnt.upload, "floor": floor.upload}
    before = {name: disk_bytes(url) for name, url in urls.items()}
    found = _upload_rates(contenders, ROUTINE, rounds)
    show_target("Spectax ÷ LNT", ratios(found["Spectax"], found["LNT"]), "×", least=30)
    show("Spectax ÷ floor", ratios(found["Spectax"], found["floor"]), "×")

    heading("Disk a sample, indexes included: growth over those uploads")
    sizes = {
        name: (disk_bytes(url) - before[name]) / (rounds * UPLOADS[name] * TESTS * SAMPLES)
        for name, url in urls.items()
    }
    show_target("Spectax", [sizes.pop("Spectax")], "bytes", most=40)
    for name, size in sizes.items():
        show(name, [size], "bytes")


def _compare_first_uploads(spectax: Spectax, lnt: Lnt, rounds: int) -> None:
    """LNT has no configurations, so for it a new one is one more run of a small machine."""
    contenders: dict[str, Uploader] = {"Spectax": spectax.upload_and_rest, "LNT": lnt.upload}
    for upload in contenders.values():
        upload(spare_machines())
    for kind in UPLOAD_KINDS:
        if kind != ROUTINE:
            found = _upload_rates(contenders, kind, rounds)
            show_target("Spectax ÷ LNT", ratios(found["Spectax"], found["LNT"]), "×", least=30)


def _upload_rates(
    contenders: Mapping[str, Uploader], kind: str, rounds: int
) -> dict[str, list[float]]:
    def rate(name: str) -> float:
        return contenders[name]([UPLOAD_KINDS[kind]() for _ in range(UPLOADS[name])])

    heading(f"Uploads, with 4 clients and {kind}")
    found = interleave(rounds, {name: partial(rate, name) for name in contenders})
    for name, rates in found.items():
        show(name, rates, "/s")
    return found

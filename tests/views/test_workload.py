"""What the database counts and ranks must be what every row, gone through in turn, would give."""

import random
from datetime import UTC, datetime

from spectax.analysis.fleet import FACETS, Filters, summarise
from spectax.model.parsing import check_bundle
from spectax.reports.charts.fleet import fleet_charts
from spectax.reports.display import Display
from spectax.reports.text.fleet import fleet_headline
from spectax.reports.text.order import ordered_groups, ordered_rows
from spectax.reports.text.warnings import worded
from spectax.store import summaries as stored
from spectax.store.db.connection import UnavailableError
from spectax.store.ingest.uploads import Upload, ingest
from spectax.store.machine_names import names_by_id
from spectax.store.records import load_machines
from spectax.views.toolkit import workload
from spectax.views.toolkit.summaries import Summaries
from tests.support.across import across
from tests.support.bundles import PTI_OFF, PTI_ON, bundle, result

MOST_DRAWN = 2
CPUS = ["Intel Xeon Gold 6138", "INTEL XEON GOLD 6138", "AMD EPYC 7601", "Intel Xeon E5-2620 v4"]
KERNELS = ["4.9.1", "4.15.3", "5.10.0"]
BOTH_ON = {**PTI_ON, "spectre_v2": "Mitigation: Retpolines"}
CHOSEN_FILTERS = [Filters(), Filters(machine=["invented", "nobody"]), Filters(machine=["upgraded"])]
SIGNS_OF_VARIETY = [
    "with other tests or two kernels",
    "other tests than most machines ran",
    "whatever else changed between kernels",
    "switched on different mitigations",
    "Simulated machines are shown apart",
    "Simulated data",
    "results are provisional",
    "one host",
    "results are inconclusive",
    "Some boots were not alternated",
    "more results, by less",
    "may hide a loss too",
    "Not proven",
    "no all-clear",
    "measured faster",
    "span a step",
    "it did not run this workload",
    "in only one configuration",
    "Nothing here matches",
]


def random_machine(chance, name, cpu):
    """Give the bundles of one machine. Few ratios occur, so that many results tie."""
    machine = {"name": name, "cpu_model": cpu}
    hardware = {"virtualization": chance.choice(["kvm", "none"])}
    slug, source = chance.choice(["oltp"] * 9 + ["redis"]), chance.choice([None, None, "Lab", name])
    for kernel in chance.sample(KERNELS, chance.choice([1, 1, 2, 3])):
        tests, simulated = chance.choice(["a", "a", "ab", "c"]), chance.random() < 0.15
        noise, boots = chance.choice([0.001, 0.001, 0.02, 0.3]), chance.choice([1, 1, 3])
        states = chance.sample([PTI_OFF, PTI_ON, BOTH_ON], chance.choice([1, 2, 2, 2, 3]))
        means = [[chance.choice([100, 100, 100, 97, 80, 110]) for _ in tests] for _ in states]
        is_pool = chance.random() < 0.1
        is_alternated = chance.random() < 0.7
        for boot in range(boots):
            for side, (state, levels) in enumerate(zip(states, means, strict=True)):
                hours = 3 * boot + side if is_alternated else 3 * side + boot
                moment = datetime(2024, 1, 1 + KERNELS.index(kernel), hours, tzinfo=UTC)
                results = [
                    result(
                        [level * (1 + noise * (boot + n)) for n in range(3)],
                        workload=slug,
                        test=test,
                    )
                    for test, level in zip(tests, levels, strict=True)
                ]
                document = bundle(state=state, results=results, simulated=simulated, source=source)
                document["config"]["kernel"] = kernel
                document["machine"] = machine | {"hardware": hardware}
                if is_pool:
                    document["machine"]["host"] = f"host-{side}-{boot if side else 0}"
                yield document | {"boot_id": str(moment), "started_at": moment.isoformat()}


def machine_with_a_step(name):
    for night in range(16):
        for hour, (state, level) in enumerate([(PTI_OFF, 100), (PTI_ON, 95 if night < 8 else 70)]):
            moment = datetime(2024, 1, 1 + night, hour, tzinfo=UTC).isoformat()
            samples = [level + (night * (hour + 2) % 5) / 10 + n / 7 for n in range(3)]
            yield bundle(samples, name, state, boot_id=moment, started_at=moment)


def rare_machines():
    """Give one that is only simulated, and one whose only pair is noisy and spans two kernels."""
    yield bundle([9], "invented", PTI_OFF, simulated=True)
    yield bundle([8], "invented", PTI_ON, simulated=True)
    yield bundle([50, 100, 150], "upgraded", PTI_OFF)
    later = bundle([40, 90, 140], "upgraded", PTI_ON)
    later["config"]["kernel"] = "5.10.0"
    yield later


def random_filters(chance, names):
    def some(values, often):
        return chance.sample(values, chance.randint(1, 2)) if chance.random() < often else []

    machines = [*names.values(), *list(names)[:5], "nobody"]
    return Filters(
        vendor=some(["intel", "AMD"], 0.1),
        cpu=some([*CPUS, "Intel(R) Xeon(R) Gold 6138", "Z80"], 0.15),
        kernel=some([*KERNELS, "2.6"], 0.3),
        virtualization=some(["KVM", "none"], 0.1),
        mitigation=some(["pti", "retpoline", "other changes"], 0.2),
        machine=chance.sample(machines, chance.choice([0, 0, 0, 1, 4, 12])),
        hide_machine=some(machines, 0.2),
    )


def store(database, documents):
    ingest(database, [Upload([check_bundle(document) for document in documents])])


def refuse_writes(*_):
    raise UnavailableError("the disk is full")


def test_the_database_gives_what_all_the_rows_give(database, monkeypatch):
    monkeypatch.setattr(workload, "MOST_ROWS", MOST_DRAWN)
    chance = random.Random(17)
    documents = [*machine_with_a_step("step-2"), *machine_with_a_step("step-10")]
    documents += rare_machines()
    for number in range(30):
        name = f"{chance.choice(['db', 'DB', 'é', 'web_'])}{number % 24}"
        documents += random_machine(chance, name, CPUS[number % len(CPUS)])
    summaries, seen = Summaries(database), []
    # Some summaries are out of date or missing, and cannot be stored.
    store(database, documents[:-12])
    summaries.renew_all()
    store(database, documents[-12:])
    with monkeypatch.context() as full_disk:
        full_disk.setattr(stored, "_store", refuse_writes)
        seen += compare(database, summaries, chance, views=2)
    seen += compare(database, summaries, chance, views=16)
    assert [sign for sign in SIGNS_OF_VARIETY if sign not in " ".join(seen)] == []


def compare(database, summaries, chance, views):
    """Compare the chosen views and so many random ones, and give the words of each."""
    names = names_by_id(database)
    with database.read() as connection:
        everything = [summarise(machine) for machine in load_machines(connection, names)]
    with summaries.fleet() as fleet:
        for filters in [*CHOSEN_FILTERS, *(random_filters(chance, names) for _ in range(views))]:
            group_by = chance.choice([None, *FACETS])
            display = Display(
                sort=chance.choice(["name", "effect"]),
                values=chance.choice(["relative", "slowdown"]),
            )
            expected = across(everything, "oltp", filters, group_by)
            rows = workload.WorkloadRows(fleet, "oltp", filters, group_by, names)
            assert rows.arranged.whole(rows.summaries()) == expected

            frame, listing = rows.arranged.frame, rows.listing()
            headline = fleet_headline(expected)
            assert fleet_headline(frame, listing) == headline
            charts = fleet_charts(frame, display, MOST_DRAWN, listing)
            assert charts == fleet_charts(expected, display, MOST_DRAWN)

            table = ordered_rows(expected, display)
            stretch = range(len(table))[chance.randint(0, len(table) // 2) :][:7]
            shown = [row for _, row in rows.stretch(ordered_groups(frame, display), stretch)]
            assert shown == [worded(expected.rows[table[place]]) for place in stretch]
            yield f"{headline} {worded(expected).model_dump_json()}"

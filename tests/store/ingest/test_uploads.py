from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select

from spectax.model.parsing import check_bundle
from spectax.store.db import tables as t
from spectax.store.db.connection import Database
from spectax.store.ingest import uploads as ingesting
from spectax.store.ingest.uploads import Upload, ingest
from spectax.store.runs import get_bundle
from tests.support.bundles import PTI_ON, bundle, result
from tests.support.rows import row_counts


def store(database, document):
    [receipt] = ingest(database, [Upload([check_bundle(document)])])
    return receipt


def race(database, documents):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda document: store(database, document), documents))


@pytest.mark.parametrize("step", [1, -1])
def test_arm_cores_reach_one_machine_by_number_and_by_name(database, step):
    def place(cpu_model, sample):
        document = bundle([sample], name="board")
        document["machine"] = {"name": "board", "cpu_model": cpu_model}
        receipt = store(database, document)
        return receipt.machine_id, receipt.config_id

    spellings = ["Arm implementer 0x41 part 0xd4d + Cortex-A510", "Cortex-A510 + Cortex-A715"]
    places = {place(each, sample) for sample, each in enumerate(spellings[::step] * 2, 1)}
    assert len(places) == 1
    assert place("Cortex-A510", 9) not in places


def test_racing_repeats_make_one_run(database):
    for trial in range(5):
        receipts = race(database, [bundle(name=f"new-{trial}")] * 8)
        assert (
            len({(receipt.id, receipt.machine_id, receipt.config_id) for receipt in receipts}) == 1
        )
        assert sum(receipt.created for receipt in receipts) == 1
    assert row_counts(database)["runs"] == 5


def test_racing_uploads_make_one_machine_and_one_of_each_test(database):
    tests = [f"query {number}" for number in range(20)]
    documents = [
        bundle(results=[result([n + 1], test=test) for test in tests[:: 1 if n % 2 else -1]])
        for n in range(16)
    ]
    assert (
        len({(receipt.machine_id, receipt.config_id) for receipt in race(database, documents)}) == 1
    )
    counts = row_counts(database)
    assert (counts["machines"], counts["runs"], counts["tests"]) == (1, 16, 20)


def test_a_failure_in_the_last_bundle_leaves_no_row(database, monkeypatch):
    def fail_on_raw(connection, run_pk, raw, kept):
        if raw:
            raise OSError("disk full")

    monkeypatch.setattr(ingesting, "keep_outputs", fail_on_raw)
    bundles = [check_bundle(bundle()), check_bundle(bundle(name="db-02", raw="text"))]
    with pytest.raises(OSError, match="disk full"):
        ingest(database, [Upload(bundles)])
    assert row_counts(database) == {}


def test_a_new_kernel_is_a_configuration_and_a_new_cpu_a_machine(database):
    first, upgraded, replaced = bundle(), bundle(), bundle()
    upgraded["config"]["kernel"] = "6.1.0"
    replaced["machine"]["cpu_model"] = "Intel Xeon E5-2620 v3"
    one, two, three = (store(database, document) for document in (first, upgraded, replaced))
    assert one.machine_id == two.machine_id != three.machine_id
    assert one.config_id != two.config_id


def test_an_imported_file_is_known_even_if_a_reader_changes(database):
    [first] = ingest(database, [Upload([check_bundle(bundle([1]))], "key")])
    [again] = ingest(database, [Upload([check_bundle(bundle([2]))], "key")])
    assert (again.id, again.created) == (first.id, False)


def test_one_output_of_many_runs_is_kept_once(database):
    bundles = [check_bundle(bundle([n], raw={"a.log": "text"})) for n in range(3)]
    receipts = ingest(database, [Upload(bundles)])
    assert row_counts(database)["outputs"] == 1
    assert get_bundle(database, receipts[2].id, with_raw=True)["raw"] == {"a.log": "text"}


@pytest.mark.parametrize(
    ("samples", "unit", "repeated"),
    [
        ([1.5, 2.5, 3.5], "s", True),
        ([1.5, 2.5, 3.5, 4.5], "s", True),
        ([1.5, 2.5], "s", True),
        ([1500, 2500, 3500], "ms", True),
        ([1.5, 2.6, 3.5], "s", False),
        ([1.5], "s", False),
    ],
)
def test_samples_that_repeat_a_stored_runs_get_a_warning(database, samples, unit, repeated):
    first = store(database, bundle(results=[result([1.5, 2.5, 3.5], unit="s")]))
    second = store(database, bundle(state=PTI_ON, results=[result(samples, unit=unit)]))
    assert [first.id in notice.message for notice in second.warnings] == [True] * repeated


def test_racing_twins_are_warned_of(database):
    store(database, bundle([1]))
    for trial in range(5):
        twins = [bundle([trial + 1.5, 9.5], boot_id=boot) for boot in "ab"]
        assert sorted(len(receipt.warnings) for receipt in race(database, twins)) == [0, 1]


def test_both_databases_store_the_same_rows_in_one_transaction(postgres_url, sqlite_url):
    results = [result([1.5, 1.6, 1.5, 1.4, 9]), result([0], test="zero", primary=False)]
    results += [result([5e-324], test="least"), result([1.7e308, 1e308], test="most")]
    routine = bundle(results=results, boot_id="b", raw={"a": "text", "b": "text"}, simulated=True)
    routine["config"]["cmdline"] = "pti=on"
    first = {**routine, "results": [{**each, "samples": [7]} for each in results], "raw": None}
    assigned = {"pk", "run_pk", "machine_pk", "config_pk", "id", "measured_at", "uploaded_at"}

    def stored_rows(database):
        with database.read() as connection:
            return [
                connection.execute(
                    select(*(c.label(c.key) for c in table.c if c.name not in assigned))
                ).all()
                for table in (t.runs, t.results, t.outputs, t.run_outputs)
            ]

    with closing(Database(sqlite_url)) as sqlite, closing(Database(postgres_url)) as postgres:
        for database in (sqlite, postgres):
            store(database, first)
        assert store(postgres, routine).warnings == store(sqlite, routine).warnings
        for ours, theirs in zip(stored_rows(postgres), stored_rows(sqlite), strict=True):
            assert [*map(_without_machine, ours)] == [*map(_without_machine, theirs)]
        with postgres.read() as connection:
            for table, rows in {"runs": 1, "results": 4, "outputs": 1, "run_outputs": 2}.items():
                together = f"SELECT count(*) FROM {table} t, machines m WHERE t.xmin = m.xmin"
                assert connection.exec_driver_sql(together).scalar() == rows


def _without_machine(row):
    values = row._asdict()
    if "first_sample_checksum" in values:
        values["first_sample_checksum"] %= 2**32
    return values


def test_a_lone_value_repeats_a_run_only_if_there_is_little_else(database):
    def run(others, tests):
        results = [result([others + n], test=f"t{n}") for n in range(tests)]
        return store(database, bundle(results=[result([1780.6667]), *results]))

    run(100, 5)
    assert run(200, 5).warnings == []
    assert [warning.code for warning in run(300, 0).warnings] == ["stands-in"]

from concurrent.futures import ThreadPoolExecutor

import pytest

from spectax.model.parsing import check_bundle
from spectax.store import ingest as ingesting
from spectax.store.ingest import Upload, ingest
from spectax.store.runs import get_bundle
from tests.support.bundles import PTI_ON, bundle, result
from tests.support.rows import row_counts


def store(database, document):
    [receipt] = ingest(database, [Upload([check_bundle(document)])])
    return receipt


def race(database, documents):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda document: store(database, document), documents))


def test_racing_repeats_make_one_run(database):
    for trial in range(5):
        receipts = race(database, [bundle(name=f"new-{trial}")] * 8)
        assert len({receipt[:3] for receipt in receipts}) == 1
        assert sum(receipt.created for receipt in receipts) == 1
    assert row_counts(database)["runs"] == 5


def test_racing_uploads_make_one_machine_and_one_of_each_test(database):
    tests = [f"query {number}" for number in range(20)]
    documents = [
        bundle(results=[result([n + 1], test=test) for test in tests[:: 1 if n % 2 else -1]])
        for n in range(16)
    ]
    assert len({receipt[1:3] for receipt in race(database, documents)}) == 1
    counts = row_counts(database)
    assert (counts["machines"], counts["runs"], counts["tests"]) == (1, 16, 20)


def test_a_failure_in_the_last_bundle_leaves_no_row(database, monkeypatch):
    def fail_on_raw(connection, pk, raw, kept):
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

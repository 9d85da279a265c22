import pytest

from spectax.model.identity import content_hash
from spectax.model.parsing import check_bundle
from tests.support.bundles import PTI_ON, bundle, result


def hashed(document):
    return content_hash(check_bundle(document))


def test_spelling_order_and_raw_do_not_change_the_hash():
    results = [result(), result(test="other")]
    one = bundle(results=results, started_at="2018-03-01T10:00:00Z")
    respelled = [
        result(test=" other "),
        result([100, 101, 102], params={"clients": "16", "scale": 100.0}, primary=True),
    ]
    other = bundle(results=respelled, started_at="2018-03-01T11:00:00+01:00", raw="text")
    other["machine"]["cpu_model"] = "Intel(R) Xeon(R) CPU E5-2620 v4 @ 2.10GHz"
    assert hashed(one) == hashed(other)


@pytest.mark.parametrize(
    "other",
    [
        bundle([100, 101, 103]),
        bundle(name="db-02"),
        bundle(state=PTI_ON),
        bundle(label="second"),
        bundle(boot_id="b"),
        bundle(started_at="2018-03-01T10:00:00Z"),
        bundle(simulated=True),
        bundle(campaign={"id": "c", "round": 1}),
        bundle(machine={**bundle()["machine"], "host": "a"}),
        bundle(environment={"postgresql": "10.2"}),
        bundle(results=[result(better="lower")]),
        bundle(results=[result(unit="transactions/min")]),
    ],
)
def test_other_content_has_another_hash(other):
    assert hashed(other) != hashed(bundle())


def test_a_stored_runs_hash_is_derived_alike_again():
    sent = bundle()
    sent["config"]["smt"] = True
    assert hashed(sent) == "1:1e11c402d6af2fde7ea56f0d034dea27"

import pytest

from spectax.model.units import convert, unit_of
from spectax.model.values import param_value


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (944, "us", "ms", 0.944),
        (2, "µs", "ns", 2000),
        (1.5, "Seconds", "ms", 1500),
        (2, "min", "s", 120),
        (1, "MiB", "KiB", 1024),
        (1, "GB", "bytes", 1e9),
        (1, "MiB/sec", "B/s", 2**20),
        (7, "tps", "Requests Per Second", 7),
        (7, "ops/s", "req/sec", 7),
        (120, "transactions/min", "tps", 2),
    ],
)
def test_units_of_one_dimension_convert(value, source, target, expected):
    assert convert(value, source, target) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("one", "other"),
    [("ms", "tps"), ("MB/s", "Mb/s"), ("Mops/s", "ops/s"), ("score", "points"), ("MB", "MB/s")],
)
def test_other_units_pair_only_with_themselves(one, other):
    assert unit_of(one).dimension != unit_of(other).dimension
    with pytest.raises(ValueError, match="does not convert"):
        convert(1, one, other)


@pytest.mark.parametrize(
    ("spellings", "value"),
    [([100, 100.0, "100", " 100 ", "1e2"], 100), ([0.5, "0.5"], 0.5), ([True, "True"], True)],
)
def test_spellings_of_a_parameter_are_one_value(spellings, value):
    assert {repr(param_value(spelling)) for spelling in spellings} == {repr(value)}


@pytest.mark.parametrize("text", ["007", "4.10", "1e999", "nan", "1_000"])
def test_text_that_only_looks_like_a_number_stays_text(text):
    assert param_value(text) == text

import math
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectax.model.bundle import Result
from spectax.model.measurement import measure, outliers_among
from tests.support.bundles import result


def measured(samples):
    return measure(Result(**result(samples)))


def test_summary_agrees_with_the_standard_library():
    samples = [201553.2, 200871.9, 202010.4]
    found = measured(samples)
    assert found.mean == pytest.approx(statistics.mean(samples), rel=1e-15)
    assert found.relative_variance * found.mean**2 == pytest.approx(statistics.variance(samples))


def test_equal_samples_have_exactly_no_spread():
    assert measured([0.1] * 3)[1:] == (3, 0.1, 0.0, 0)


@given(st.lists(st.floats(min_value=0, allow_infinity=False), min_size=1, max_size=8))
def test_any_accepted_samples_have_a_finite_summary(samples):
    found = measured(samples)
    assert 0 <= found.mean <= max(samples) * (1 + 1e-12) + 1e-320
    assert math.isfinite(found.mean)
    assert 0 <= found.relative_variance <= len(samples) * 1.001


def test_a_far_value_is_an_outlier_and_a_step_of_the_timer_is_not():
    assert outliers_among([100, 101, 99, 100, 50]) == [50]
    assert outliers_among([100, 100, 100, 100, 101]) == []

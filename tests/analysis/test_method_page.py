"""docs/method.md says what the code does."""

import math
import re
from itertools import product
from typing import get_args

from spectax.analysis.comparison.pair import pair_up
from spectax.analysis.comparison.types import METHOD
from spectax.analysis.stats.interval import Error
from spectax.analysis.stats.tally import tally
from spectax.model.warnings import AnyWarning, Origin, Setting, Uploaded, Verbatim
from tests.support.records import boots, config
from tests.support.shared import ROOT

PAGE = (ROOT / "docs" / "method.md").read_text()
PROSE = " ".join(PAGE.split())


def test_the_worked_example():
    sides = []
    for line in re.findall(r"^\| PTI o.*", PAGE, re.MULTILINE):
        label, *samples, mean, error = (cell.strip() for cell in line.strip("|").split("|"))
        sides.append(tally(config(label, boots([cell.split(",") for cell in samples]))))
        (found,) = sides[-1].tests.values()
        assert mean == f"{found.mean:.1f}"
        assert error == f"{found.mean * found.spread.variance**0.5:.3f}"
    pair = pair_up(*sides, threshold=2)
    (test,), joined = pair.tests, pair.ratios[0].estimate.error
    assert isinstance(joined, Error)
    t = math.log(test.high / test.relative) / joined.variance**0.5
    assert (
        f"is {joined.variance**0.5:.4f} with {joined.degrees:.2f} degrees of freedom, so t is "
        f"{t:.2f}. `relative` is {test.relative:.1%} ({test.low:.1%} to {test.high:.1%}), "
        f"`slowdown` is {test.slowdown:.1%}, and the verdict is `{test.verdict}`."
    ) in PROSE
    assert f"This is method {METHOD};" in PROSE


def every_code():
    """Of every kind of facts, with each value of the fields that decide a code."""
    deciding = {
        "part": ("kernel", "microcode"),
        "origin": get_args(Origin),
        "setting": (None, *get_args(Setting)),
    }
    union, _ = get_args(AnyWarning)
    for facts in set(get_args(union)) - {Uploaded, Verbatim}:
        choices = {"kind": get_args(facts.model_fields["kind"].annotation), **deciding}
        for values in product(*choices.values()):
            yield facts.model_construct(**dict(zip(choices, values, strict=True))).code


def test_every_warning_is_listed():
    codes = set(every_code())
    assert "few-boots" in codes
    assert {code for code in codes if f"`{code}`" not in PAGE} == set()

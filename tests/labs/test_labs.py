"""Every view of a generated lab tells its planted truth.

`SPECTAX_TEST_LABS=1000` runs so many labs. `-k 417` then picks one of them by its seed.
"""

import os
import shutil
from random import Random

import pytest

from tests.labs.documents import check_documents
from tests.labs.figures import check_figures
from tests.labs.generator import Lab
from tests.labs.site import uploaded

LABS = int(os.environ.get("SPECTAX_TEST_LABS", "10"))


@pytest.mark.parametrize("seed", range(LABS))
def test_every_view_tells_the_truth_in_any_order_of_upload(
    seed, database_url, migrated_sqlite, tmp_path
):
    lab, random = Lab(seed), Random(seed)
    with uploaded(lab, random.sample(lab.runs, len(lab.runs)), database_url) as shuffled:
        check_figures(shuffled)
        figures = dict(shuffled.figures)
        check_documents(shuffled, random)
    second = shutil.copy(migrated_sqlite, tmp_path / "in-order.db")
    with uploaded(lab, lab.runs, f"sqlite:///{second}") as in_order:
        check_figures(in_order)
    assert in_order.figures == figures

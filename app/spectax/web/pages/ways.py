"""The ways from a run's page back to the view that led there."""

from typing import NamedTuple

from spectax.store.runs import Run
from spectax.views.registry import VIEWS
from spectax.views.samples import SamplesView
from spectax.web.pages.address import Address, view_at

_BACK = {view.path: f"Back to {view.tab}" for view in VIEWS if view.tab and view.path != "/compare"}


class Way(NamedTuple):
    text: str
    link: str


def ways_from_run(address: Address, run: Run) -> list[Way]:
    """Each keeps the whole view. With no view to keep, they start one of the run's machine."""
    view = address.comparison
    if view is None:
        ways = [Way("Compare", address.fresh(f"/machines/{run.machine_id}/compare"))]
        if not run.withdrawn:
            without = address.fresh("/compare", machine=run.machine_id, exclude_run=run.id)
            ways.append(Way("Compare without it", without))
        return ways

    is_samples = view_at(view.path) is SamplesView
    path = "/compare" if is_samples else view.path
    ways = [Way(_BACK.get(path, "Compare"), view.link(path) + view.anchor)]
    left_out = view.values("exclude_run")
    if run.id in left_out:
        others = [run_id for run_id in left_out if run_id != run.id]
        ways.append(Way("Compare with it again", view.link(path, exclude_run=others) + view.anchor))
    elif not run.withdrawn:
        without = view.link(path, exclude_run=[*left_out, run.id])
        ways.append(Way("Compare without it", without + view.anchor))
    if is_samples:
        ways.append(Way("Back to the samples", view.link()))
    return ways

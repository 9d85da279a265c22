"""Refuses a query parameter that a route of the API does not know.

A filter that is misspelt would otherwise give unfiltered numbers.
"""

from fastapi.dependencies.utils import get_flat_params
from starlette.requests import Request

from spectax.model.errors import Fault, InputError
from spectax.model.parsing import MAX_FAULTS
from spectax.model.phrases import cut
from spectax.reports.display import Display
from spectax.views.toolkit.capacity import CapacityQuery

_LONGEST_NAME = 50
_VIEW_PATHS = ("/api/v1/compare", "/api/v1/workloads")
_OF_PAGES = {*Display.model_fields, *CapacityQuery.model_fields}
"""What a view's page adds to its query. It changes no result, so the view's route takes it too."""


async def refuse_unknown_parameters(request: Request) -> None:
    route = request.scope["route"]
    if not (route.path.startswith("/api/") and request.query_params):
        return
    known = {field.alias for field in get_flat_params(route.dependant)} - {*route.param_convertors}
    passing = known | _OF_PAGES if route.path.startswith(_VIEW_PATHS) else known
    if unknown := [name for name in request.query_params if name not in passing]:
        cause = f"unknown query parameter; this route takes {', '.join(sorted(known)) or 'none'}"
        faults = [Fault(cut(name, _LONGEST_NAME), cause) for name in unknown[:MAX_FAULTS]]
        raise InputError.of(faults)

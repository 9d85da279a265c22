"""Apply: a view's form of filters, turned into the shortest address that shows what is ticked.

The form is posted, since its ticks alone could be too long for an address.
"""

from collections import defaultdict
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from spectax.model.errors import InputError, NotFoundError
from spectax.views.toolkit.ticks import MenuState
from spectax.web.pages.address import Address, view_at
from spectax.web.site import local_url

router = APIRouter()
APPLY = "/apply/"
LONGEST_QUERY = 7000
"""In characters. Proxies commonly refuse an address from 8 kB on."""


@router.get(APPLY + "{path:path}")
def unapplied_form(request: Request, path: str) -> Response:
    """Lead to the view that the form came from, as after a sign-in that interrupted Apply."""
    return RedirectResponse(Address.of(request).link(_view_path(path)), 303)


@router.post(APPLY + "{path:path}")
async def apply_form(request: Request, path: str) -> Response:
    path = _view_path(path)
    fields: dict[str, list[str]] = defaultdict(list)
    for name, value in parse_qsl((await request.body()).decode(errors="replace")):
        fields[name].append(value)
    for menu in map(_menu_state, fields.pop("listed", [])):
        ticks, rest = fields.pop(menu.name, []), fields.pop(f"rest_of_{menu.name}", [])
        fields.update(menu.arguments(set(ticks), is_rest_ticked=bool(rest)))
    query = urlencode(fields, doseq=True)
    if len(query) > LONGEST_QUERY:
        raise InputError(
            "filters",
            f"these ticks take an address of {len(query):,} characters, and the limit is "
            f"{LONGEST_QUERY:,}; go back, and tick fewer or more",
        )
    target = f"{path}?{query}" if query else path
    return RedirectResponse(local_url(request, f"{target}#results"), 303)


def _view_path(given: str) -> str:
    if view_at(f"/{given}") is None:
        raise NotFoundError("there is no such view")
    return f"/{given}"


def _menu_state(text: str) -> MenuState:
    try:
        return MenuState.model_validate_json(text)
    except ValidationError:
        raise InputError("filters", "the form is out of date; reload its page") from None

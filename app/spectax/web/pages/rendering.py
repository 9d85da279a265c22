"""Templates, and the words and numbers that they may borrow from the reports."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import HTMLResponse

from spectax.model.phrases import count, listed, quoted, shortened
from spectax.model.workloads import workload_title
from spectax.reports.charts import marks, palette
from spectax.reports.render.plotly import figure
from spectax.reports.render.svg import swatch
from spectax.reports.text import (
    capacity,
    exposure,
    fleet,
    history,
    numbers,
    steps,
    tradeoffs,
    vectors,
    words,
)
from spectax.reports.text.order import ordered_groups
from spectax.reports.text.terms import terms_of
from spectax.reports.text.warnings import nothing_left, notices
from spectax.views import files
from spectax.web.http.access import caller
from spectax.web.pages.address import Address
from spectax.web.pages.assets import asset_path
from spectax.web.site import public_url, site_of


def _in_single_quotes(value: object) -> Markup:
    """JSON for an attribute. Its many double quotes stay as they are, which keeps a page small."""
    text = to_json(value, inf_nan_mode="null").decode()
    return Markup(text.replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;"))


def _moment(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "never"


def _whole(number: int) -> str:
    return f"{number:,}" if number < 10**12 else numbers.amount(number)


_TEMPLATES = Environment(
    loader=PackageLoader("spectax"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    undefined=StrictUndefined,
)
_TEMPLATES.filters.update(
    in_single_quotes=_in_single_quotes, moment=_moment, whole=_whole, listed=listed
)
_TEMPLATES.globals.update(
    asset_path=asset_path,
    count=count,
    exposure=exposure,
    figure=figure,
    files=files,
    capacity_words=capacity,
    fleet_words=fleet,
    history_words=history,
    key_swatch=swatch,
    marks=marks,
    nothing_left=nothing_left,
    notices=notices,
    numbers=numbers,
    ordered_groups=ordered_groups,
    palette=palette,
    quoted=quoted,
    shortened=shortened,
    step_words=steps,
    terms_of=terms_of,
    tradeoff_words=tradeoffs,
    vector_words=vectors,
    words=words,
    workload_title=workload_title,
)


def render(
    request: Request,
    template: str,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    **context: Any,
) -> HTMLResponse:
    token, private = caller(request), site_of(request).settings.private
    text = _TEMPLATES.get_template(template).render(
        context,
        address=Address.of(request),
        root=site_of(request).prefix,
        base_url=public_url(request),
        user=token,
        role=token and token.role,
        private=private,
        outsider=private and token is None,
    )
    # An error's text quotes the input, which may hold half of a surrogate pair.
    return HTMLResponse(text.encode(errors="replace"), status, headers)

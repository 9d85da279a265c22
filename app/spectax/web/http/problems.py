"""Every error as an RFC 9457 problem document or, for a page, as a page with the same status."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from spectax.model.errors import (
    ConflictError,
    Fault,
    ForbiddenError,
    GoneError,
    InputError,
    NotFoundError,
)
from spectax.model.parsing import refusal
from spectax.store.db.connection import UnavailableError
from spectax.web.http.disk_space import is_disk_full
from spectax.web.site import site_of

MEDIA_TYPE = "application/problem+json"
RETRY_SECONDS = 2
DISK_FULL = "nothing can be stored now: the server's disk is full, or its database is read-only"
_STATUSES = {
    ClientDisconnect: 400,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    GoneError: 410,
    InputError: 422,
}
_NOT_PAGES = ("/api/", "/healthz", "/metrics", "/static/")
_log = logging.getLogger("spectax")


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Fault] = []
    request_id: str


# For the OpenAPI document. It also stands in for FastAPI's own description of a 422.
RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for status, description in (
        ("4XX", "Refused. `detail` names the place and the cause."),
        ("503", "The database is away, or a disk is full. Try again after `Retry-After` seconds."),
    )
}


def problem_of(request: Request, error: Exception) -> tuple[Problem, dict[str, str]]:
    """The problem, and the headers that go with it."""
    headers: dict[str, str] = {}
    if isinstance(error, RequestValidationError):
        error = _as_input_error(error)
    status, detail = _STATUSES.get(type(error)), str(error)
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, dict(error.headers or {})
    elif is_disk_full(error):
        _log.error("request=%s %s", request.state.id, error)
        site_of(request).disk_space.note_refusal()
        status, detail, headers = 503, DISK_FULL, {"Retry-After": str(RETRY_SECONDS)}
    elif isinstance(error, UnavailableError):
        _log.warning("request=%s %s", request.state.id, error)
        status, detail = 503, "the database is not available now; try again shortly"
        headers = {"Retry-After": str(RETRY_SECONDS)}
    elif status is None:
        _log.error("request=%s failed", request.state.id, exc_info=error)
        status, detail = 500, "a fault in Spectax; the server's log has it under this request's id"
    faults = error.faults if isinstance(error, InputError) else []
    return Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=_encodable(detail),
        errors=[Fault(_encodable(fault.place), _encodable(fault.message)) for fault in faults],
        request_id=request.state.id,
    ), headers


def wants_page(request: Request) -> bool:
    path = request.scope["path"]
    in_browser = "text/html" in request.headers.get("accept", "")
    return not path.startswith(_NOT_PAGES) and (in_browser or "." not in path.rpartition("/")[2])


def problem_response(problem: Problem, headers: dict[str, str]) -> Response:
    return Response(problem.model_dump_json(), problem.status, headers, MEDIA_TYPE)


def _as_input_error(error: RequestValidationError) -> InputError:
    errors = error.errors()
    if errors[0]["type"] == "json_invalid":
        return InputError("body", f"broken JSON: {errors[0]['ctx']['error']}")
    if isinstance(error.body, bytes):
        return InputError("body", "should be JSON, sent with Content-Type: application/json")
    return refusal(
        [{**found, "loc": found["loc"][1:]} for found in errors], whole=errors[0]["loc"][0]
    )


def _encodable(text: str) -> str:
    """Messages quote the input, which may hold half of a surrogate pair."""
    return text.encode(errors="backslashreplace").decode()

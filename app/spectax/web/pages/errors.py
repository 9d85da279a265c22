"""A problem, as a page with the same status."""

from starlette.requests import Request
from starlette.responses import Response

from spectax.web.http.problems import Problem
from spectax.web.pages.address import Address
from spectax.web.pages.rendering import render
from spectax.web.pages.session import sign_in_form


def error_page(request: Request, problem: Problem, headers: dict[str, str]) -> Response:
    if problem.status != 401:
        return render(request, "error.html", problem.status, headers, problem=problem)
    address = Address.of(request)
    target = address.here if request.method == "GET" else "/"
    return sign_in_form(request, target, 401)

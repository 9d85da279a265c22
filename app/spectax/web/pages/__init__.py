"""The pages, rendered on the server."""

from fastapi import APIRouter, FastAPI
from starlette.requests import Request
from starlette.responses import Response

from spectax.web.problems import Problem, problem_response

API_ROUTERS: list[APIRouter] = []
PAGE_ROUTERS: list[APIRouter] = []


def mount_assets(app: FastAPI) -> None:
    pass


def error_page(request: Request, problem: Problem, headers: dict[str, str]) -> Response:
    return problem_response(problem, headers)

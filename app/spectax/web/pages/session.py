"""Signing a browser in with a token, and out again."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from spectax.store import tokens
from spectax.web.http.access import SESSION_COOKIE, may_read_without_token
from spectax.web.pages.rendering import render
from spectax.web.site import local_url, public_url, site_of

router = APIRouter()
# A browser reads "//host" and "/\host" as another site, and drops tabs and line breaks first.
_LOCAL_PATH = re.compile(r"/(?!/)[^\\\x00-\x1f\x7f]*")


def sign_in_form(
    request: Request, target: str, status: int = 200, refused: bool = False
) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return render(request, "sign_in.html", status, headers, next=_local(target), refused=refused)


@router.get("/sign-in")
def sign_in_page(request: Request, next: str = "/") -> Response:
    return sign_in_form(request, next)


@router.post("/sign-in")
def sign_in(
    request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    database = site_of(request).database
    found = tokens.find_token(database, token.strip())
    if found is None:
        return sign_in_form(request, next, 401, refused=True)
    response = RedirectResponse(local_url(request, _local(next)), 303)
    lifetime = int(tokens.SESSION_LIFETIME.total_seconds())
    secret = tokens.open_session(database, found)
    response.set_cookie(SESSION_COOKIE, secret, lifetime, **_cookie_options(request))
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    site = site_of(request)
    if secret := request.cookies.get(SESSION_COOKIE):
        tokens.close_session(site.database, secret)
    target = "/" if may_read_without_token(request) else "/sign-in"
    response = RedirectResponse(local_url(request, target), 303)
    response.delete_cookie(SESSION_COOKIE, **_cookie_options(request))
    return response


def _local(target: str) -> str:
    return target if _LOCAL_PATH.fullmatch(target) else "/"


def _cookie_options(request: Request) -> dict[str, Any]:
    return {
        "path": site_of(request).prefix or "/",
        "secure": public_url(request).startswith("https:"),
        "httponly": True,
        "samesite": "lax",
    }

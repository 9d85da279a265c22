"""Request bodies: limited in size and in how long they may stall, and gunzipped."""

import zlib
from collections.abc import AsyncIterator

import anyio
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope

from spectax.web.settings import Settings

UPLOAD_PATHS = {
    "/api/v1/runs",
    "/api/v1/imports",
    "/api/v1/imports/preview",
    "/api/v1/imports/select",
}
SMALL_BODY_BYTES = 128 * 1024
_PIECE_BYTES = 256 * 1024


def limited_body(scope: Scope, receive: Receive, settings: Settings) -> Receive:
    """`receive`, giving the body without its gzip, and raising once it is past a limit."""
    limit, name = settings.max_body_bytes, "SPECTAX_MAX_BODY_BYTES"
    if scope["path"] not in UPLOAD_PATHS and limit > SMALL_BODY_BYTES:
        limit, name = SMALL_BODY_BYTES, "for all but uploads"
    too_large = f"the body is past the limit of {limit:,} bytes ({limit / 2**20:.3g} MB; {name})"
    headers = Headers(scope=scope)

    async def decoded() -> AsyncIterator[bytes]:
        if int(headers.get("content-length", 0)) > limit:
            raise HTTPException(413, too_large)
        pieces = _capped(_arriving(receive, settings.max_stall_seconds), limit, too_large)
        encoding = headers.get("content-encoding", "identity").lower()
        if encoding in ("gzip", "x-gzip"):
            pieces = _capped(_gunzipped(pieces), limit, f"after gunzip, {too_large}")
        elif encoding != "identity":
            raise HTTPException(415, "Content-Encoding: only gzip is understood")
        async for piece in pieces:
            yield piece

    body: AsyncIterator[bytes] | None = decoded()

    async def receive_limited() -> Message:
        nonlocal body
        if body is None:
            return await receive()
        piece = await anext(body, None)
        if piece is None:
            body = None
        return {"type": "http.request", "body": piece or b"", "more_body": piece is not None}

    return receive_limited


async def _arriving(receive: Receive, patience: float) -> AsyncIterator[bytes]:
    more = True
    while more:
        try:
            with anyio.fail_after(patience):
                message = await receive()
        except TimeoutError:
            stalled = f"the body stalled for {patience} s (SPECTAX_MAX_STALL_SECONDS)"
            raise HTTPException(408, stalled) from None
        if message["type"] != "http.request":
            raise ClientDisconnect
        more = message.get("more_body", False)
        yield message.get("body", b"")


async def _capped(pieces: AsyncIterator[bytes], limit: int, cause: str) -> AsyncIterator[bytes]:
    size = 0
    async for piece in pieces:
        size += len(piece)
        if size > limit:
            raise HTTPException(413, cause)
        yield piece


async def _gunzipped(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    inflater = zlib.decompressobj(wbits=31)
    async for piece in pieces:
        while piece:
            if inflater.eof:
                raise HTTPException(400, "body: there is more after the end of the gzip stream")
            try:
                yield inflater.decompress(piece, _PIECE_BYTES)
            except zlib.error as error:
                raise HTTPException(400, f"body: broken gzip: {error}") from None
            piece = inflater.unconsumed_tail or inflater.unused_data
            await anyio.lowlevel.checkpoint()
    if not inflater.eof:
        raise HTTPException(400, "body: the gzip stream is cut off")

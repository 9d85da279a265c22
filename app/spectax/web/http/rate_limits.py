"""The limits a minute on callers that have no token."""

import math
import time
from collections import Counter
from functools import lru_cache
from typing import Literal

from starlette.exceptions import HTTPException
from starlette.requests import Request

from spectax.store.db.connection import UnwritableError
from spectax.store.rate_limits import spend
from spectax.web.http.access import caller
from spectax.web.site import site_of

Limited = Literal["shares", "images"]

BYTES_A_SHARE = 100_000
"""A snapshot is kept for good, so a large one counts as several against the limit."""


def rate_limit(request: Request, things: Limited) -> None:
    """Count one more of the things, and refuse it if that is past the limit."""
    _refuse_past_limit(request, things, _count(request, things, 1))


def rate_limit_storage(request: Request, size: int) -> None:
    """Count the bytes that a share is about to store, after `rate_limit` has let it in.

    Its own size never refuses it, but it uses up the minute for later shares. It is refused if
    shares that were let in together with it have used the minute up meanwhile.
    """
    if more := size // BYTES_A_SHARE:
        _refuse_past_limit(request, "shares", _count(request, "shares", more) - more)


def _refuse_past_limit(request: Request, things: Limited, count: int) -> None:
    limit = getattr(site_of(request).settings, f"max_{things}_a_minute")
    if count > limit:
        raise HTTPException(
            429,
            f"past the limit of {limit} {things} a minute without a token "
            f"(SPECTAX_MAX_{things.upper()}_A_MINUTE)",
            {"Retry-After": str(math.ceil(60 - time.time() % 60))},
        )


def _count(request: Request, things: Limited, more: int) -> int:
    """Count more things against a caller with no token, and give its count for this minute."""
    if caller(request):
        return 0
    bucket = f"{things} {request.client.host if request.client else ''}"
    minute = int(time.time() // 60)
    try:
        return spend(site_of(request).database, bucket, minute, more)
    except UnwritableError:
        # Reading goes on, and each worker keeps the limit by itself.
        site_of(request).disk_space.note_refusal()
        counts = _counts_in_memory(minute)
        counts[bucket] += more
        return counts[bucket]


@lru_cache(maxsize=1)
def _counts_in_memory(minute: int) -> Counter[str]:
    return Counter()

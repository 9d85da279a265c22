"""Tuning of the interpreter and the allocator, for a process that serves."""

import ctypes
import gc
import sys

_M_ARENA_MAX = -8
_libc = ctypes.CDLL(None)


def tune() -> None:
    # A request gives up the interpreter at each query, and while a large upload is being read it
    # waits this long to get it back.
    sys.setswitchinterval(0.002)
    # Comparisons make many small objects and no cycles, so frequent collections find nothing.
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
    # With glibc, each thread would keep a heap as large as its largest request.
    if hasattr(_libc, "mallopt"):
        _libc.mallopt(_M_ARENA_MAX, 1)


def release() -> None:
    """Hand freed memory back to the system."""
    # A full collection also empties the free lists, whose few objects pin whole arenas.
    gc.collect()
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)

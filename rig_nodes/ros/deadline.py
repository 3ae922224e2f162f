"""An end for a process that is stuck in native code, where no Python thread or signal handler can run."""

import ctypes
import os
import sys
import time
from contextlib import suppress

_SIGEV_THREAD = 2


class _Event(ctypes.Structure):
    """Linux's `struct sigevent`, with room for its padding."""

    _fields_ = (
        ("argument", ctypes.c_void_p),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),
        ("function", ctypes.c_void_p),
        ("rest", ctypes.c_char * 64),
    )


def exit_within(seconds: int, status: int) -> None:
    """Have a kernel timer call `_exit(status)`. An alarm would do too, but its signal reads as a crash."""
    for stream in sys.stdout, sys.stderr:
        with suppress(OSError):
            stream.flush()
    library = ctypes.CDLL("librt.so.1", use_errno=True)
    event = _Event(status, 0, _SIGEV_THREAD, ctypes.cast(library._exit, ctypes.c_void_p))
    timer, once = ctypes.c_void_p(), (ctypes.c_long * 4)(0, 0, seconds, 0)
    failed = library.timer_create(time.CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(timer))
    if failed or library.timer_settime(timer, 0, once, None):
        print(f"no deadline for the exit: {os.strerror(ctypes.get_errno())}", file=sys.stderr)

"""Counts a condition's misses in a mapped file: no system call for each, and exact after a SIGKILL."""

from __future__ import annotations

import os
from itertools import count
from mmap import mmap
from os import close, write

from . import event_log
from .plan import TALLY_BYTES

_CREATE = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
_COUNTS_BYTES = 16


class Tally:
    """The times false and the times raised, as two doubles, and then the last error, padded with zeros."""

    def __init__(self, probe: int) -> None:
        descriptor = event_log.open_process_file(f"{probe}.tally", _CREATE)
        try:
            write(descriptor, bytes(TALLY_BYTES))
            memory = memoryview(mmap(descriptor, TALLY_BYTES))
        finally:
            close(descriptor)
        self._counts = memory[:_COUNTS_BYTES].cast("d")
        self._error = memory[_COUNTS_BYTES:]
        # Unlike `+= 1`, these lose nothing between threads.
        self._times_false = count(1)
        self._times_raised = count(1)

    def was_false(self) -> None:
        self._counts[0] = next(self._times_false)

    def raised(self, error: str) -> None:
        self._counts[1] = next(self._times_raised)
        size = len(self._error)
        self._error[:] = error.encode(errors="replace")[:size].ljust(size, b"\0")

"""This process's file of events: a time and a JSON object on each line."""

from __future__ import annotations

import os
import sys
from _json import encode_basestring_ascii, make_encoder

# Bound now, since tests replace the clock and the file system.
from os import close, getpid, urandom
from os import open as open_file
from os import write as write_bytes
from time import time_ns

from .plan import FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
_PREFIX = os.path.join(FOLDER, "")
_encode = make_encoder(None, None, encode_basestring_ascii, None, ":", ",", False, False, False)
# Once a process has written this much, places that it has already captured in full get fewer members.
_BRIEF_AFTER_BYTES = 2_000_000
_FULL_REPEATS = 5

process = ""
_bytes_written = 0
_noted: set[str] = set()


def begin() -> None:
    _name_process()
    write({"event": "started"})
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_name_process)


def _name_process() -> None:
    global process
    process = f"{getpid()}-{urandom(4).hex()}"


def open_process_file(suffix: str, flags: int) -> int:
    return open_file(f"{_PREFIX}{process}.{suffix}", flags, 0o600)


def write(event: dict) -> None:
    global _bytes_written
    line = f"{time_ns() // 1000} {''.join(_encode(event, 0))}\n".encode()
    _bytes_written += len(line)
    try:
        # Not kept open: a daemon closes every descriptor, and the number would then be one of its own files.
        descriptor = open_process_file("events", _APPEND)
        try:
            write_bytes(descriptor, line)
        finally:
            close(descriptor)
    except OSError:
        pass


def should_capture_less(repeats: int) -> bool:
    """Whether to capture fewer members at a place that has now been captured `repeats` times."""
    return repeats > _FULL_REPEATS and _bytes_written > _BRIEF_AFTER_BYTES


def note(reason: str) -> None:
    """Reports, once, why something was missed. `reason` is a key of NOTES in collect.ts."""
    if reason not in _noted:
        _noted.add(reason)
        write({"event": "missed", "reason": reason})


def run_guarded(action: Callable, *arguments: object) -> object:
    """Calls `action`. If it fails, that is noted, and the program never sees the error."""
    try:
        return action(*arguments)
    except RecursionError:
        # Before 3.10 it is raised only once, and a program that recursed on would be aborted.
        if sys.version_info < (3, 10):
            raise
    except Exception:
        try:
            note("defect")
        except RecursionError:
            pass
    return None

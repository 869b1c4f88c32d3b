"""Puts the recorder to work in this process."""

from __future__ import annotations

import _thread
import atexit
import sys
from os import O_CREAT, close, getpid, remove
from os import open as open_file
from os.path import exists, join
from time import sleep

from . import tests
from .plan import FOLDER, RECORDS_PROCESS
from .recorder import Recorder

_POLL_SECONDS = 0.03


def start() -> None:
    recorder = Recorder()
    tests.watch(recorder.start_test, recorder.end_test)
    _trace_new_threads(recorder)
    atexit.register(_finish, recorder)
    if RECORDS_PROCESS:
        # `threading` does not list this thread, so no test sees it.
        _start_thread(_save_when_asked, (recorder,))
    sys.settrace(recorder.trace)


_start_thread = _thread.start_new_thread


def _trace_new_threads(recorder: Recorder) -> None:
    """Importing `threading` here would be slow, and would hide a project's modules behind those that it imports."""
    if "threading" in sys.modules:
        sys.modules["threading"].settrace(recorder.trace)
    for name in ("start_new_thread", "start_joinable_thread"):
        if hasattr(_thread, name):

            def start_thread(*arguments: object, start: object = getattr(_thread, name), **options: object) -> object:  # noqa: B008
                threading = sys.modules.get("threading")
                if getattr(threading, "_trace_hook", True) is None:
                    threading.settrace(recorder.trace)
                return start(*arguments, **options)

            setattr(_thread, name, start_thread)


def _save_when_asked(recorder: Recorder) -> None:
    """The relay asks before it kills a server or a command that ran too long, and waits for each promise to go."""
    request, promise = join(FOLDER, "save"), join(FOLDER, f"will-save-{getpid()}")
    while recorder.outside.call_count == 0:
        sleep(_POLL_SECONDS)
    close(open_file(promise, O_CREAT, 0o600))
    while True:
        sleep(_POLL_SECONDS)
        try:
            if exists(request):
                recorder.save()
                return remove(promise)
        except Exception:
            pass  # Another thread changed what was being written. It is tried again.


def _finish(recorder: Recorder) -> None:
    sys.settrace(None)
    try:
        if hasattr(sys, "last_value") and recorder.unit is recorder.outside:
            recorder.crash = recorder.describe_error(recorder.outside, sys.last_value)
        recorder.finish()
    except Exception:
        pass

"""Starts the recorder in this process."""

from __future__ import annotations

import atexit
import sys
from _thread import start_new_thread
from os import O_CREAT, close, getpid, remove
from os import open as open_file
from os.path import exists, join
from time import sleep

from . import tests
from .plan import FOLDER, RECORDS_PROCESS
from .recorder import Recorder
from .threads import trace_new_threads

_POLL_SECONDS = 0.03


def start() -> None:
    recorder = Recorder()
    tests.watch(recorder.start_test, recorder.end_test)
    trace_new_threads(recorder.trace)
    atexit.register(_finish, recorder)
    if RECORDS_PROCESS:
        # `threading` does not list this thread, so no test sees it.
        start_new_thread(_save_when_asked, (recorder,))
    sys.settrace(recorder.trace)


def _save_when_asked(recorder: Recorder) -> None:
    """The relay asks before it kills a server or a command that ran too long, and waits for each marker file to go."""
    request, marker = join(FOLDER, "save"), join(FOLDER, f"will-save-{getpid()}")
    while recorder.outside.call_count == 0:
        sleep(_POLL_SECONDS)
    close(open_file(marker, O_CREAT, 0o600))
    while True:
        sleep(_POLL_SECONDS)
        try:
            if exists(request):
                recorder.save()
                return remove(marker)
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

"""Starts watching for probes and exceptions in this process."""

from __future__ import annotations

import _thread
import atexit
import sys

from . import current_test, event_log
from .event_log import run_guarded
from .throws import on_uncaught


def start() -> None:
    event_log.begin()
    run_guarded(_watch_uncaught)
    run_guarded(current_test.install)
    run_guarded(_install_events)


def _install_events() -> None:
    if sys.version_info >= (3, 12):
        from .monitoring import install
    else:
        from .settrace import install
    install()


def _watch_uncaught() -> None:
    """Reports the exceptions that end the program or a thread."""
    print_error = sys.excepthook
    threading = sys.modules.get("threading")
    print_thread_error = threading.excepthook if threading else _thread._excepthook

    def excepthook(cls: type, error: BaseException, traceback: object) -> None:
        run_guarded(on_uncaught, error)
        print_error(cls, error, traceback)

    def thread_excepthook(failure: _thread._ExceptHookArgs) -> None:
        run_guarded(on_uncaught, failure.exc_value)
        print_thread_error(failure)

    def check_replaced_hook() -> None:
        if sys.excepthook is not excepthook and hasattr(sys, "last_value"):
            run_guarded(on_uncaught, sys.last_value)

    sys.excepthook = excepthook
    atexit.register(check_replaced_hook)
    if threading:
        threading.excepthook = thread_excepthook
    else:
        # `threading` takes its hook from here, if the program ever imports it.
        _thread._excepthook = thread_excepthook

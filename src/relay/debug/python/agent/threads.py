"""Gives each thread that the program starts a trace function."""

import _thread
import sys


def trace_new_threads(trace: object) -> None:
    """Importing `threading` here would be slow, and would hide a project's modules behind those that it imports."""
    if "threading" in sys.modules:
        sys.modules["threading"].settrace(trace)
    for name in ("start_new_thread", "start_joinable_thread"):
        if hasattr(_thread, name):
            setattr(_thread, name, _wrap_start(getattr(_thread, name), trace))


def _wrap_start(start: object, trace: object) -> object:
    def start_thread(*arguments: object, **options: object) -> object:
        threading = sys.modules.get("threading")
        if getattr(threading, "_trace_hook", True) is None:
            threading.settrace(trace)
        return start(*arguments, **options)

    return start_thread

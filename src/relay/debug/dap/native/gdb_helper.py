"""Sets gdb up, and adds requests of our own to its adapter. Their arguments are never parsed as commands."""

import signal
import sys

import gdb
from gdb.dap.server import request

from ...python.agent.limits import CAPTURE
from ..values.questions import answer
from .gdb_scope import GdbScope

_AUTO_LOAD = "$debugdir:$datadir/auto-load:/usr/share/gdb/auto-load"
_SETTINGS = (
    f"set auto-load safe-path {_AUTO_LOAD}",
    f"set auto-load scripts-directory {_AUTO_LOAD}",
    "set debuginfod enabled off",
    "set may-call-functions off",
    "set unwindonsignal on",
    f"set print elements {CAPTURE['chars']}",
    "set max-value-size unlimited",
    "handle all nostop noprint pass",
)

_last_signal = None


def install(*fatal_signals: str) -> None:
    for setting in (*_SETTINGS, f"handle {' '.join(fatal_signals)} stop print pass"):
        try:
            gdb.execute(setting, to_string=True)
        except gdb.error:
            pass  # This gdb was built without it.
    gdb.events.stop.connect(_remember_signal)
    # The adapter would report a call that an expression makes as a stop, which version 14 gives no reason to tell by.
    gdb.events.inferior_call.disconnect(getattr(gdb.dap.events, "_on_inferior_call", None))


def _remember_signal(event: object) -> None:
    global _last_signal
    _last_signal = getattr(event, "stop_signal", None)


@request("dejabug/ask")
def ask(*, thread: int, level: int, question: dict, **rest: object) -> dict:
    return answer(GdbScope(thread, level), question)


@request("dejabug/signal")
def stop_signal(**rest: object) -> dict:
    ended_by = gdb.convenience_variable("_exitsignal")
    return {"stop": _last_signal, "exit": None if ended_by is None else signal.Signals(int(ended_by)).name}


@request("dejabug/hasSource", expect_stopped=False)
def has_source(*, file: str, **rest: object) -> dict:
    try:
        return {"isFound": bool(gdb.execute_mi("-symbol-list-lines", file)["lines"])}
    except gdb.error:
        return {"isFound": False}


@request("dejabug/rust")
def load_rust_printers(*, folder: str, **rest: object) -> None:
    sys.path.append(folder)
    import gdb_lookup

    gdb_lookup.register_printers(gdb.current_progspace())

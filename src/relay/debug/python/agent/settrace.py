"""Events from `sys.settrace`, before Python 3.12. `_on_call` runs for every call, so it does the least it can."""

from __future__ import annotations

import atexit
import sys

from . import event_log, throws
from .bytecode import is_returning, is_unwinding
from .event_log import run_guarded
from .own_code import find_own_path, paths
from .probes import bind_module, on_return, on_unwind, open_calls, reach_site, sites
from .threads import trace_new_threads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, TracebackType

# `isinstance` recurses into each tuple, which is the cheapest way to ask whether five more calls would fit.
_ROOM_TO_RECOVER = (((((),),),),)
_OWN_FOLDER = __file__[: -len("settrace.py")]

# Past the caps: the last exception in each outermost own frame, in case the frame does not handle it.
_pending: dict[FrameType, tuple[BaseException, TracebackType]] = {}
# The last exception in each recorded call, and the instruction that it came from.
_raised: dict[FrameType, tuple[BaseException, int]] = {}


def install() -> None:
    if sys.gettrace() is not None:
        event_log.note("displaced")
        return
    trace_new_threads(_on_call)
    atexit.register(_check_still_tracing)
    sys.settrace(_on_call)


def _check_still_tracing() -> None:
    if sys.gettrace() is not _on_call:
        event_log.note("displaced")


def _on_call(frame: FrameType, event: str, argument: object) -> Callable | None:
    try:
        if not paths[frame.f_code.co_filename]:
            return None
    except KeyError:
        if not run_guarded(find_own_path, frame.f_code.co_filename):
            return None
    code = frame.f_code
    try:
        isinstance(None, _ROOM_TO_RECOVER)
        if code.co_name == "<module>":
            run_guarded(bind_module, code, paths[code.co_filename])
    except RecursionError:
        pass
    else:
        if id(code) not in sites:
            frame.f_trace_lines = False
        return _on_event
    raise _overflow()


def _on_event(frame: FrameType, event: str, argument: object) -> None:
    """Returning None leaves it in place."""
    try:
        if event == "line":
            site = sites[id(frame.f_code)].get(frame.f_lineno)
            if site is not None and run_guarded(reach_site, site, frame):
                run_guarded(_stop_watching, frame)
        elif event == "exception":
            run_guarded(_on_exception, frame, argument[1], argument[2])
        else:
            if open_calls and frame in open_calls:
                run_guarded(_end_call, frame, argument)
            if _pending and frame in _pending:
                run_guarded(_on_return, frame)
        return
    except KeyError:
        frame.f_trace_lines = False
        return
    except RecursionError:
        if sys.version_info >= (3, 10):
            return
    raise _overflow()


def _stop_watching(frame: FrameType) -> None:
    lines = sites[id(frame.f_code)]
    lines.pop(frame.f_lineno, None)
    if not lines:
        sites.pop(id(frame.f_code), None)


def _on_exception(frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
    # An `await` that completes is reported as a StopIteration.
    if frame in open_calls and type(error) is not StopIteration:
        _raised[frame] = (error, frame.f_lasti)
    if traceback is None:
        return
    if type(error) is RecursionError:
        _hide_own_frames(traceback)
    throws.on_raise(error, traceback)
    if throws.has_dropped and throws.is_outermost(frame):
        _pending[frame] = (error, traceback)


def _end_call(frame: FrameType, value: object) -> None:
    error, offset = _raised.pop(frame, (None, None))
    if is_returning(frame):
        on_return(frame, value)
    # An exception that is thrown into a suspended call leaves it from its `yield` or `await`.
    elif error is not None and (is_unwinding(frame) or offset == frame.f_lasti):
        on_unwind(frame, error)


def _on_return(frame: FrameType) -> None:
    error, traceback = _pending.pop(frame)
    if is_unwinding(frame):
        throws.on_escape(error, traceback)


def _overflow() -> RecursionError:
    """Python drops a trace function that overflows the stack, which it would do before the program could.

    So it fails a few calls early, while there is still room to leave a profile function that will put it back.
    """
    if sys.getprofile() is None:
        sys.setprofile(_resume)
    return RecursionError("maximum recursion depth exceeded")


def _resume(frame: FrameType, event: str, argument: object) -> None:
    if sys.gettrace() is None:
        sys.settrace(_on_call)
    sys.setprofile(None)


def _hide_own_frames(traceback: TracebackType) -> None:
    while traceback.tb_next and not traceback.tb_next.tb_frame.f_code.co_filename.startswith(_OWN_FOLDER):
        traceback = traceback.tb_next
    traceback.tb_next = None

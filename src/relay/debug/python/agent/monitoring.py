"""Events from `sys.monitoring`, in Python 3.12 and later. Code without a probe runs at full speed."""

from __future__ import annotations

from sys import _getframe, monitoring

from . import event_log, throws
from .bytecode import loop_exits
from .event_log import run_guarded
from .own_code import find_own_path, paths
from .probes import bind_module, on_return, on_unwind, open_calls, reach_site, sites

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

# The others are set aside for debuggers, coverage, profilers and optimisers.
_UNASSIGNED_TOOLS = (4, 3)
_DISABLE = monitoring.DISABLE
_events = monitoring.events
_tool = next((tool for tool in _UNASSIGNED_TOOLS if monitoring.get_tool(tool) is None), None)
_get_traceback = BaseException.__traceback__.__get__

# Python 3.14 can leave a line unreported when a loop runs out into it, so those are watched by instruction.
# By the id of a code object, the line at each such offset.
_loop_exits: dict[int, dict[int, int]] = {}

# At the recursion limit even the call to `run_guarded` fails, so each callback allows for that.


def install() -> None:
    if _tool is None:
        event_log.note("displaced")
        return
    monitoring.use_tool_id(_tool, "dejabug")
    monitoring.register_callback(_tool, _events.PY_START, _on_start)
    monitoring.register_callback(_tool, _events.LINE, _on_line)
    monitoring.register_callback(_tool, _events.INSTRUCTION, _on_instruction)
    monitoring.register_callback(_tool, _events.PY_RETURN, _on_return)
    monitoring.register_callback(_tool, _events.RAISE, _on_raise)
    monitoring.register_callback(_tool, _events.PY_UNWIND, _on_unwind)
    monitoring.set_events(_tool, _events.PY_START | _events.RAISE | _events.PY_UNWIND)


def _on_start(code: CodeType, offset: int) -> object:
    try:
        if code.co_name == "<module>" or code.co_filename not in paths:
            run_guarded(_watch, code)
    except RecursionError:
        return None
    # Once this event is off, Python 3.13 no longer reports a body that is on the line of its `def`.
    return None if code.co_firstlineno in sites.get(id(code), ()) else _DISABLE


def _watch(code: CodeType) -> None:
    path = find_own_path(code.co_filename)
    if path and code.co_name == "<module>":
        for probed in bind_module(code, path):
            exits = {offset: line for offset, line in loop_exits(probed).items() if line in sites[id(probed)]}
            _loop_exits[id(probed)] = exits
            has_calls = any(probe.function for site in sites[id(probed)].values() for probe, _ in site)
            extras = (_events.INSTRUCTION if exits else 0) | (_events.PY_RETURN if has_calls else 0)
            monitoring.set_local_events(_tool, probed, _events.LINE | extras)


def _on_line(code: CodeType, line: int) -> object:
    try:
        site, frame = sites[id(code)].get(line), _getframe(1)
        if frame.f_lasti in _loop_exits[id(code)]:
            # Disabling it would also skip this turn's instruction event.
            return None
        return _DISABLE if site is None or run_guarded(reach_site, site, frame) else None
    except (RecursionError, KeyError):
        return None


def _on_instruction(code: CodeType, offset: int) -> object:
    try:
        site = sites[id(code)].get(_loop_exits[id(code)].get(offset))
        return _DISABLE if site is None or run_guarded(reach_site, site, _getframe(1)) else None
    except (RecursionError, KeyError):
        return None


def _on_return(code: CodeType, offset: int, value: object) -> None:
    try:
        if open_calls:
            run_guarded(on_return, _getframe(1), value)
    except RecursionError:
        pass


def _on_raise(code: CodeType, offset: int, error: BaseException) -> None:
    try:
        traceback = paths.get(code.co_filename) and _get_traceback(error)
        if traceback:
            run_guarded(throws.on_raise, error, traceback)
    except RecursionError:
        pass


def _on_unwind(code: CodeType, offset: int, error: BaseException) -> None:
    try:
        if open_calls:
            run_guarded(on_unwind, _getframe(1), error)
        if throws.has_dropped and paths.get(code.co_filename):
            run_guarded(_leave, _getframe(1), error)
    except RecursionError:
        pass


def _leave(frame: FrameType, error: BaseException) -> None:
    if throws.is_outermost(frame):
        throws.on_escape(error, _get_traceback(error))

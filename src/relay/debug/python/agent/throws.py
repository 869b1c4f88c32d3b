"""Records each exception once, where it first reaches the project's code.

It neither keeps nor marks an exception: the first would delay finalizers, and the second would show in `vars()`.
The traceback says whether one is new, and a record is found again by id.
"""

from __future__ import annotations

from itertools import count

from . import current_test, event_log
from .own_code import find_own_path
from .plan import CAPS
from .scopes import read_variables
from .shapes import get_shape
from .static import get_message, get_name
from .values import Capture

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType

_CALLS_TO_CAPTURE = 25

_get_traceback = BaseException.__traceback__.__get__
_serials = count(1)
_recorded: dict[int, tuple[str, tuple]] = {}
_overflows: dict[int, tuple[int, int, int]] = {}


class _ThrowLimit:
    def __init__(self) -> None:
        self._by_place: dict[tuple, int] = {}
        self._total = 0

    def take(self, place: tuple) -> int:
        """How many this place has now had, or 0 when it can have no more."""
        taken = self._by_place.get(place, 0)
        if taken >= CAPS["throwsPerPlace"]:
            event_log.note("throwsPerPlace")
            return 0
        if self._total >= CAPS["throws"]:
            event_log.note("throws")
            return 0
        self._total += 1
        self._by_place[place] = taken + 1
        return taken + 1


_raised = _ThrowLimit()
# A separate limit, so that exceptions which the program caught cannot crowd out a test's failure.
_escaped = _ThrowLimit()
has_dropped = False


def on_raise(error: BaseException, traceback: TracebackType) -> None:
    """Called in each own frame that an exception reaches. The traceback starts at that frame."""
    inner = _next_own(traceback.tb_next)
    if type(error) is RecursionError:
        _on_overflow(error, traceback, inner)
    elif inner is None:
        _on_new(error, traceback)


def _on_overflow(error: RecursionError, traceback: TracebackType, inner: TracebackType | None) -> None:
    """There is no room to record it until it has left some frames, so it is followed from each to the next."""
    if inner is None or _overflows.get(id(error)) != _fingerprint(inner):
        _require_room(_CALLS_TO_CAPTURE)
        _on_new(error, traceback)
    _overflows[id(error)] = _fingerprint(traceback)


def _fingerprint(traceback: TracebackType) -> tuple[int, int, int]:
    return id(traceback), id(traceback.tb_frame), traceback.tb_lasti


def _require_room(calls: int) -> None:
    if calls:
        _require_room(calls - 1)


def _on_new(error: BaseException, traceback: TracebackType) -> None:
    global has_dropped
    _recorded.pop(id(error), None)
    if _is_control_flow(error):
        return
    repeats = _raised.take((traceback.tb_frame.f_code.co_filename, traceback.tb_lineno, id(type(error))))
    if repeats:
        _record(error, traceback, repeats)
    else:
        has_dropped = True


def is_outermost(frame: FrameType) -> bool:
    """Whether an exception that leaves this own frame goes next to a library, or out of the program."""
    return frame.f_back is None or not find_own_path(frame.f_back.f_code.co_filename)


def on_escape(error: BaseException, traceback: TracebackType | None) -> None:
    if _is_control_flow(error) or _find_identity(error, traceback):
        return
    repeats = _escaped.take(_find_origin(error, traceback))
    if repeats:
        _record(error, traceback, repeats)


def on_uncaught(error: BaseException) -> None:
    if _is_control_flow(error):
        return
    traceback = _get_traceback(error)
    identity = _find_identity(error, traceback) or _record(error, traceback, 1)
    event_log.write({"event": "uncaught", "identity": identity})


def _record(error: BaseException, traceback: TracebackType | None, repeats: int) -> str:
    identity = f"{event_log.process}-{next(_serials)}"
    event = {
        "event": "throw",
        "type": get_name(type(error)),
        "message": get_message(error),
        "identity": identity,
        "frames": _describe_frames(error, traceback, Capture(event_log.should_capture_less(repeats))),
    }
    cause = BaseException.__cause__.__get__(error)
    if cause is None:
        cause = BaseException.__context__.__get__(error)
    cause_identity = None if cause is None else _find_identity(cause, _get_traceback(cause))
    current_test.write({**event, "causeIdentity": cause_identity} if cause_identity else event)
    _recorded[id(error)] = (identity, _find_origin(error, traceback))
    return identity


def _find_identity(error: BaseException, traceback: TracebackType | None) -> str | None:
    identity, origin = _recorded.get(id(error), (None, None))
    # The id may have been a dead exception's.
    return identity if identity and origin == _find_origin(error, traceback) else None


def _find_origin(error: BaseException, traceback: TracebackType | None) -> tuple:
    innermost = [(frame.f_code.co_filename, line) for frame, line in _own_entries(traceback)[-1:]]
    return (id(type(error)), *innermost)


def _describe_frames(error: BaseException, traceback: TracebackType | None, capture: Capture) -> list[dict]:
    entries = _own_entries(traceback)[::-1]
    caller = traceback.tb_frame.f_back if traceback else None
    while caller and len(entries) < CAPS["frames"]:
        if find_own_path(caller.f_code.co_filename):
            entries.append((caller, caller.f_lineno))
        caller = caller.f_back

    frames = []
    if issubclass(type(error), SyntaxError) and type(error.filename) is str and find_own_path(error.filename):
        frames.append({"name": "<module>", "path": find_own_path(error.filename), "line": error.lineno or 1})
    for frame, line in entries[: CAPS["frames"] - len(frames)]:
        code = frame.f_code
        described = {"name": code.co_name, "path": find_own_path(code.co_filename), "line": line or code.co_firstlineno}
        if len(frames) < CAPS["framesWithLocals"]:
            described["locals"] = read_variables(frame, capture)
        frames.append(described)
    return frames


def _own_entries(traceback: TracebackType | None) -> list[tuple[FrameType, int]]:
    """Outermost first."""
    entries = []
    while traceback:
        if find_own_path(traceback.tb_frame.f_code.co_filename):
            entries.append((traceback.tb_frame, traceback.tb_lineno))
        traceback = traceback.tb_next
    return entries


def _next_own(traceback: TracebackType | None) -> TracebackType | None:
    while traceback and not find_own_path(traceback.tb_frame.f_code.co_filename):
        traceback = traceback.tb_next
    return traceback


def _is_control_flow(error: BaseException) -> bool:
    return get_shape(error).is_control_flow

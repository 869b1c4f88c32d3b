"""One call of one of the project's functions. Its `trace` method is the frame's trace function."""

from __future__ import annotations

from opcode import opmap
from time import time as now

from .plan import BOUNDS, SITES_PER_LINE
from .shapes import get_shape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from .functions import Function
    from .units import Hits, Unit

_RETURNS = {opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST")}
_SUSPENDS = {opmap.get(name) for name in ("YIELD_VALUE", "RESUME")}
_YIELD_FROM = opmap.get("YIELD_FROM")
_GENERATOR = 0x20

_MISSING = object()


class Call:
    site = 0
    end: int | None = None
    outcome: tuple[str, object] | None = None
    skipped_steps = 0
    _writes: tuple[str, ...] = ()
    _error: object = None
    _is_raising = False

    def __init__(self, unit: Unit, function: Function, hits: Hits, frame: FrameType, is_eager: bool) -> None:
        self.unit = unit
        self.function = function
        self.is_eager = is_eager
        self.at = unit.tick()
        self.clock = now() * 1000
        self.steps: list[tuple] = []
        self._lines = hits.lines
        self.parent = find_call(frame.f_back)
        self.from_line = self.parent.site if self.parent else 0
        variables = frame.f_locals
        self.args = [self._keep(variables.get(name)) for name in function.params]
        self.self = self._keep(variables.get(function.code.co_varnames[0])) if function.has_self else _MISSING

    def trace(self, frame: FrameType, event: str, argument: object) -> Callable:
        try:
            if event == "line":
                self._on_line(frame)
            elif event == "return":
                self._on_return(frame, argument)
            elif event == "exception":
                self._on_exception(argument[1])
        except Exception:
            pass  # The stack is nearly full. An error here would be raised in the program.
        return self.trace

    def fail(self, error: BaseException, line: int) -> None:
        """For a call that is known only from a traceback."""
        self.site = line
        self._lines.add(line)
        self.steps.append((self.unit.tick(), line))
        self.outcome = ("threw", self._keep(error))

    def describe(self, with_steps: bool) -> dict:
        reveal = (lambda kept: kept) if self.is_eager else self.unit.read
        record = {"fn": self.function.key, "at": self.at, "clock": self.clock, "args": [*map(reveal, self.args)]}
        record["steps"] = [_describe_step(step, reveal) for step in self.steps] if with_steps else []
        optional = {"end": self.end, "parent": self.parent and self.parent.at, "from": self.from_line}
        optional.update(skippedSteps=self.skipped_steps, isLate=not self.is_eager)
        record.update({name: value for name, value in optional.items() if value})
        if self.self is not _MISSING:
            record["self"] = reveal(self.self)
        if self.outcome:
            record[self.outcome[0]] = reveal(self.outcome[1])
        return record

    def _on_line(self, frame: FrameType) -> None:
        self._is_raising = False
        self._lines.add(frame.f_lineno)
        line, writes, is_with = self.function.find_statement(frame.f_lineno)
        # Python goes back to a `with` line to leave its block.
        if line == self.site or (is_with and line < self.site):
            return
        if self._writes:
            self._read_writes(frame)
        self.site, self._writes = line, writes
        if self.function.is_test:
            self.unit.start_segment(self.function.key, line)
        self._step((self.unit.tick(), line))
        if not self.unit.spend_on_line() and not self.function.is_test:
            frame.f_trace_lines = False

    def _read_writes(self, frame: FrameType) -> None:
        variables = frame.f_locals
        for path in self._writes:
            name, _, attribute = path.partition(".")
            value = variables.get(name, _MISSING)
            if attribute and value is not _MISSING:
                value = get_shape(value).layout.attributes(value).get(attribute, _MISSING)
            if value is not _MISSING:
                self._step((self.unit.tick(), self.site, path, self._keep(value)))
        self._writes = ()

    def _on_exception(self, error: BaseException) -> None:
        # The end of a loop or of an `await` is reported as an exception too.
        if not issubclass(type(error), (StopIteration, StopAsyncIteration)):
            self._error, self._is_raising, self._writes = self._keep(error), True, ()

    def _on_return(self, frame: FrameType, value: object) -> None:
        code, at = frame.f_code.co_code, frame.f_lasti
        is_suspended = code[at] in _SUSPENDS or (at + 2 < len(code) and code[at + 2] == _YIELD_FROM)
        is_generator = frame.f_code.co_flags & _GENERATOR
        if is_suspended and not self._is_raising:
            if is_generator:
                self._step((self.unit.tick(), self.site, "yield", self._keep(value)))
            return
        if self._writes and frame.f_trace_lines:
            self._read_writes(frame)
        self.end = self.unit.tick()
        if code[at] in _RETURNS:
            is_constructor = frame.f_code.co_name == "__init__" and self.function.has_self
            self.outcome = ("result", self._keep(frame.f_locals.get("self") if is_constructor else value))
        elif self._error is not None and not is_suspended:
            self.outcome = ("threw", self._error)
            self.unit.note_throw(self)
        self.unit.note_end(self)
        self._error = None

    def _step(self, step: tuple) -> None:
        """Makes room by dropping steps from the middle."""
        most = BOUNDS["steps"]
        if len(self.steps) >= 2 * most:
            del self.steps[most // 2 : most // 2 + most]
            self.skipped_steps += most
        self.steps.append(step)

    def _keep(self, value: object) -> object:
        return self.unit.read(value) if self.is_eager else value


def find_call(frame: FrameType | None) -> Call | None:
    """The recorded call of a frame, or of its nearest caller that has one."""
    while frame is not None:
        call = getattr(frame.f_trace, "__self__", None)
        if type(call) is Call:
            return call
        frame = frame.f_back
    return None


def _describe_step(step: tuple, reveal: Callable) -> dict:
    described = {"at": step[0], "site": step[1] * SITES_PER_LINE}
    return described if len(step) == 2 else {**described, "name": step[2], "value": reveal(step[3])}

"""What one test has run so far, or what a process has run outside tests."""

from __future__ import annotations

from collections import deque
from itertools import count
from time import time as now

from .calls import Call, find_call
from .functions import functions, register
from .plan import BOUNDS, SITES_PER_LINE
from .snapshots import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import FrameType

    from .functions import Function

# About what each takes, in microseconds. Counting, and not timing, makes a recording the same on any machine.
_COST = {"call": 1, "record": 8, "line": 2, "site": 0.4, "value": 1.5}
# A chosen test starts each of its statements with this much again, up to the most.
_CHOSEN = {"statement": 120_000, "most": 700_000}
# A test that was not chosen records values until it has used this share of its allowance, and then only lines. With a
# small allowance it records only lines, which is all that the ranking needs from a passing test.
_DETAILED = {"share": 0.7, "least": 25_000}
_COVERED_CALLS = 30
# Calls kept for one function in one statement. A script keeps more, since its last calls often matter most.
_HELD_CALLS = {"test": 40, "script": 20_000}

_reader, _whole_reader = Reader(is_brief=True), Reader(is_brief=False)
_time = count(1)


class Hits:
    """One function during one statement of a test."""

    def __init__(self, unit: Unit) -> None:
        self.count = 0
        self.lines: set[int] = set()
        self.first: list[Call] = []
        self.last: deque[Call] = deque(maxlen=BOUNDS["lastCalls"])
        self._unit = unit

    def cover(self, frame: FrameType, event: str, argument: object) -> Callable | None:
        """The trace function of a call that is only counted, with the lines that it ran."""
        self.lines.add(frame.f_lineno)
        self._unit.spent += _COST["site"]
        if self._unit.spent > self._unit.allowance:
            frame.f_trace_lines = False
        return self.cover


class Unit:
    tick = _time.__next__

    def __init__(self, allowance: float | None, is_test: bool = True) -> None:
        """With no allowance it is chosen: recorded from its start to its end, whatever that costs in time."""
        self.started_at = now() * 1000
        self.is_chosen = allowance is None
        self.allowance = allowance or 0
        self.spent = 0.0
        self.is_complete = True
        self.is_over = False
        self._held_calls = _HELD_CALLS["test" if is_test else "script"]
        self.call_count = 0
        self.escaped_at: int | None = None
        self._compared: tuple = ()
        self.reported_at: int | None = None
        self._detailed = self.allowance * _DETAILED["share"] if self.allowance >= _DETAILED["least"] else 0
        self._segments: list[tuple[dict, dict[Function, Hits]]] = []
        self._throwing: deque[Call] = deque(maxlen=30)
        self.start_segment(None, 0)

    def start_segment(self, file: str | None, line: int) -> None:
        most = BOUNDS["statements"]
        if len(self._segments) >= 2 * most:
            del self._segments[most // 2 : most // 2 + most]
        self._hits: dict[Function, Hits] = {}
        self._segments.append(({"at": self.tick(), "line": line, **({"file": file} if file else {})}, self._hits))
        if self.is_chosen:
            self._detailed = min(self.spent + _CHOSEN["statement"], _CHOSEN["most"])
            self.allowance = self._detailed + 2 * _CHOSEN["statement"]

    def enter(self, function: Function, frame: FrameType) -> Callable | None:
        """Gives the frame's trace function."""
        hits = self._hits.get(function)
        if hits is None:
            hits = self._hits[function] = Hits(self)
        hits.count += 1
        self.call_count += 1
        if not self.is_chosen:
            self.spent += _COST["call"]
        is_first = hits.count <= BOUNDS["firstCalls"]
        is_affordable = hits.count <= self._held_calls and self.spent < self._detailed
        # However long a chosen test is, each function's first call in each statement is kept.
        is_needed = function.is_test or (self.is_chosen and hits.count == 1)
        if is_needed or is_affordable:
            self.spent += _COST["record"]
            call = Call(self, function, hits, frame, is_eager=is_first and (is_affordable or not self.is_chosen))
            (hits.first if is_first else hits.last).append(call)
            return call.trace
        self.is_complete = self.is_complete and (self.is_chosen or not is_first)
        return hits.cover if hits.count <= _COVERED_CALLS and self.spent < self.allowance else None

    def read(self, value: object) -> object:
        before = _reader.count
        read = _reader.read(value)
        self.spent += (_reader.count - before) * _COST["value"]
        return read

    def spend_on_line(self) -> bool:
        """Whether to go on following lines."""
        self.spent += _COST["line"]
        may_go_on = self.spent < self.allowance or (self.is_chosen and self.spent < 2 * _CHOSEN["most"])
        self.is_complete = self.is_complete and (may_go_on or self.is_chosen)
        return may_go_on

    def note_end(self, call: Call) -> None:
        """What follows the test's own function is the runner's report, which costs more to trace than most tests."""
        if call.parent is None and call.function.is_test and call.function.code.co_name.startswith("test"):
            self.is_over = True

    def note_throw(self, call: Call) -> None:
        # An error passes through each caller in turn, and those are kept as its parents.
        if not self._throwing or self._throwing[-1].parent is not call:
            self._throwing.append(call)
        if call.function.is_test:
            self.escaped_at = call.end

    def note_report(self, frame: FrameType) -> None:
        """What runs from here is the runner printing the values of a failed assertion, and no part of the failure."""
        if self._segments[-1][0]["line"]:
            self.reported_at = self.tick()
            self._compared = ()
            self.start_segment(None, 0)
        if frame.f_code.co_name == "_call_reprcompare" and frame.f_locals.get("ops") == ("==",):
            self._compared = tuple(map(_whole_reader.read, frame.f_locals["each_obj"]))

    def describe_compared(self, error: BaseException) -> dict:
        """The two sides of a failed `==` under pytest, or of one of unittest's `assertEqual`s."""
        compared, traceback = self._compared, error.__traceback__
        while traceback and not compared:
            frame, traceback = traceback.tb_frame, traceback.tb_next
            if "__unittest" in frame.f_globals and frame.f_code.co_name.endswith("Equal"):
                compared = [_whole_reader.read(frame.f_locals.get(name)) for name in frame.f_code.co_varnames[1:3]]
        return dict(zip(("actual", "expected"), compared)) if type(error) is AssertionError else {}

    def add_traceback(self, error: BaseException) -> None:
        """Records the calls that the error passed through and that were too many, or too deep, to follow."""
        traceback, parent, added = error.__traceback__, None, 0
        while traceback and added < BOUNDS["firstCalls"] * 5:
            frame = traceback.tb_frame
            function = functions[id(frame.f_code)] if id(frame.f_code) in functions else register(frame)
            call = function and frame.f_trace and find_call(frame)
            if function and (not call or call.function is not function):
                hits = self._hits.setdefault(function, Hits(self))
                hits.count = hits.count or 1
                call = Call(self, function, hits, frame, is_eager=False)
                call.parent, call.from_line = parent, parent.site if parent else 0
                call.fail(error, traceback.tb_lineno)
                self._throwing.append(call)
                self.escaped_at = call.end = self.tick()
                added += 1
            parent, traceback = call or parent, traceback.tb_next

    def list_segments(self) -> list[dict]:
        return [{**place, "coverage": _merge_coverage([hits])} for place, hits in self._segments]

    def merge_coverage(self) -> dict[str, list[int]]:
        return _merge_coverage(hits for _, hits in self._segments)

    def list_functions(self) -> set[Function]:
        return {function for _, hits in self._segments for function in hits}

    def list_calls(self) -> list[Call]:
        """The latest calls and those that made them, the most telling first."""
        kept: dict[Call, None] = {}
        latest = (call for _, hits in reversed(self._segments) for each in hits.values() for call in each.first)
        repeats = (call for _, hits in reversed(self._segments) for each in hits.values() for call in each.last)
        for call in (*self._throwing, *latest, *repeats):
            if len(kept) >= BOUNDS["calls"]:
                break
            while call and call.unit is self and call not in kept:
                kept[call] = None
                call = call.parent
        return list(kept)

    def list_first_calls(self) -> Iterable[Call]:
        """The first call of each of the project's functions."""
        hits = (pair for _, each in reversed(self._segments) for pair in each.items())
        return {function: each.first[0] for function, each in hits if each.first and not function.is_test}.values()


def _merge_coverage(segments: Iterable[dict[Function, Hits]]) -> dict[str, list[int]]:
    counts: dict[str, int] = {}
    lines: dict[str, set[int]] = {}
    for hits in segments:
        for function, each in hits.items():
            if not function.is_test:
                counts[function.key] = counts.get(function.key, 0) + each.count
                lines.setdefault(function.key, set()).update(each.lines)
    return {key: [total, *(line * SITES_PER_LINE for line in lines[key] if line)] for key, total in counts.items()}

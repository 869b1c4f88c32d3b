"""Binds probes as their files load, and records their hits."""

from __future__ import annotations

import os
from itertools import count
from mmap import mmap
from os import close
from os import write as write_bytes
from os.path import normcase, realpath

from . import current_test, event_log
from .binding import Binding, Module, compile_quietly
from .plan import CAPS, PROBES, TALLY_BYTES
from .scopes import read_variables
from .static import get_message, get_name
from .values import Capture, plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

# What `sys.exit()` in an expression raises is the expression's failure too.
_FAILURES = (Exception, SystemExit)
_CREATE = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
_COUNTS_BYTES = 16


class Expression:
    """A probe's condition, or one of its expressions."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._code = None
        # An inner scope sees only globals, and an assignment must not reach the program's variables.
        self._needs_copy = any(word in source for word in ("for", "lambda", ":="))

    def evaluate(self, frame: FrameType) -> object:
        if self._code is None:
            self._code = compile_quietly(self.source.strip(), "eval")
        if self._needs_copy:
            return eval(self._code, {**frame.f_globals, **frame.f_locals})
        return eval(self._code, frame.f_globals, frame.f_locals)


class Tally:
    """Counts a condition's misses in a mapped file: no system call for each, and exact after a SIGKILL.

    It holds the times false and the times raised, as two doubles, and then the last error, padded with zeros.
    """

    def __init__(self, probe: int) -> None:
        descriptor = event_log.open_process_file(f"{probe}.tally", _CREATE)
        try:
            write_bytes(descriptor, bytes(TALLY_BYTES))
            memory = memoryview(mmap(descriptor, TALLY_BYTES))
        finally:
            close(descriptor)
        self._counts = memory[:_COUNTS_BYTES].cast("d")
        self._error = memory[_COUNTS_BYTES:]
        # Unlike `+= 1`, these lose nothing between threads.
        self._times_false = count(1)
        self._times_raised = count(1)

    def was_false(self) -> None:
        self._counts[0] = next(self._times_false)

    def raised(self, error: str) -> None:
        self._counts[1] = next(self._times_raised)
        size = len(self._error)
        self._error[:] = error.encode(errors="replace")[:size].ljust(size, b"\0")


class Probe:
    def __init__(self, index: int, planned: dict) -> None:
        self.index = index
        self.path = normcase(realpath(planned["path"]))
        self.line: int = planned["line"]
        self.function: str = planned["function"]
        self.is_watched = True
        self.tally: Tally | None = None
        self._condition = Expression(planned["condition"]) if planned["condition"] else None
        self._expressions = [Expression(source) for source in planned["expressions"]]
        self._hits = 0
        self._is_capped = False

    def reach(self, frame: FrameType) -> None:
        # A function that begins with a loop comes back to its first instruction.
        if self.function and self in open_calls.get(frame, ()):
            return
        test = current_test.running
        if not self._has_room(test):
            self._note_cap()
            return
        if self._condition is not None:
            if self.tally is None:
                self.tally = Tally(self.index)
            try:
                if not self._condition.evaluate(frame):
                    self.tally.was_false()
                    return
            except _FAILURES as error:
                self.tally.raised(_summarise(error))
                return
        self._hits += 1
        repeats, write = self._hits, current_test.write
        if test:
            repeats = test.hits[self.index] = test.hits.get(self.index, 0) + 1
            if self._hits > CAPS["hits"]:
                write = test.held.append
        capture = Capture(event_log.should_capture_less(repeats))
        variables = read_variables(frame, capture)
        expressions = [{"name": each.source, "value": _evaluate(each, frame, capture)} for each in self._expressions]
        event = {"event": "hit", "probe": self.index, "locals": variables, "expressions": expressions}
        if self.function:
            event["call"] = f"{event_log.process}-{next(_serials)}"
            open_calls.setdefault(frame, {})[self] = (event["call"], write, capture)
        write(event)

    def _has_room(self, test: current_test.Test | None) -> bool:
        if self._hits < CAPS["hits"]:
            return True
        per_test = CAPS["hitsPerTest" if self._hits < CAPS["manyHits"] else "leastHitsPerTest"]
        return test is not None and test.hits.get(self.index, 0) < per_test

    def _note_cap(self) -> None:
        self.is_watched = current_test.may_start()
        if not self._is_capped:
            self._is_capped = True
            event_log.write({"event": "capped", "probe": self.index})


_serials = count(1)
# For each recorded call that has not ended, by its probe: its id, where its hit was written, and how it was read.
open_calls: dict[FrameType, dict[Probe, tuple[str, Callable, Capture]]] = {}


def on_return(frame: FrameType, value: object) -> None:
    for call, write, capture in open_calls.pop(frame, {}).values():
        write({"event": "result", "call": call, "value": capture.value(value)})


def on_unwind(frame: FrameType, error: BaseException) -> None:
    for call, write, _ in open_calls.pop(frame, {}).values():
        write({"event": "result", "call": call, "value": _describe_throw(error)})


def _evaluate(expression: Expression, frame: FrameType, capture: Capture) -> dict:
    try:
        result = expression.evaluate(frame)
    except _FAILURES as error:
        return _describe_throw(error)
    return capture.value(result)


def _describe_throw(error: BaseException) -> dict:
    return plain(f"<threw {_summarise(error)}>")


def _summarise(error: BaseException) -> str:
    return f"{get_name(type(error))}: {get_message(error)}"


_probes = [Probe(index, planned) for index, planned in enumerate(PROBES)]

# By the id of a code object, which the binding keeps alive, and then by line. Hashing code is slow.
sites: dict[int, dict[int, list[tuple[Probe, Binding]]]] = {}


def bind_module(code: CodeType, path: str) -> list[CodeType]:
    """Called as a module starts to run. Gives the code whose lines must now be watched."""
    probes = [probe for probe in _probes if probe.path == normcase(path)]
    if not probes:
        return []
    module = Module(code, path)
    watched = []
    for probe in probes:
        binding = module.bind_function(probe.function, probe.line) if probe.function else module.bind(probe.line)
        event_log.write({"event": "loaded", "probe": probe.index, **({"line": binding.line} if binding else {})})
        if binding:
            site = sites.setdefault(id(binding.code), {}).setdefault(binding.entry_line, [])
            if all(probe is not bound for bound, _ in site):
                site.append((probe, binding))
            watched.append(binding.code)
    return watched


def reach_site(site: list[tuple[Probe, Binding]], frame: FrameType) -> bool:
    """Runs the probes on a line. Returns True when none of them is watched any more."""
    is_spent = True
    for probe, binding in site:
        if probe.is_watched:
            is_spent = False
            if frame.f_lasti in binding.offsets:
                probe.reach(frame)
    return is_spent


def _forget_tallies() -> None:
    for probe in _probes:
        probe.tally = None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_tallies)

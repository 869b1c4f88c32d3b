"""Records the project's calls in this process, test by test."""

from __future__ import annotations

import sys
from json import dumps
from os import O_APPEND, O_CREAT, O_TRUNC, O_WRONLY, close, getpid, replace, write
from os import open as open_file
from os.path import join
from time import time as now

from .calls import Call
from .functions import functions, register, reporters
from .plan import BOUNDS, FOLDER, RECORDS_PROCESS, TESTS
from .snapshots import Printer
from .static import get_message, get_name
from .units import Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import FrameType

    from .functions import Function

# What may be spent on tests that are not chosen, in the microseconds that units count. Each may use a share of what
# is left, so that the last of a thousand tests still gets some.
_UNCHOSEN = {"total": 700_000, "share": 0.1, "least": 8_000, "outside": 5_000}
_FOREIGN_CALL_COST = 0.4
_settrace, _gettrace = sys.settrace, sys.gettrace


class Recorder:
    def __init__(self) -> None:
        self.outside = Unit(None if RECORDS_PROCESS else _UNCHOSEN["outside"], is_test=False)
        self.unit: Unit | None = self.outside
        self.crash: dict | None = None
        self._test: dict = {}
        self._test_count = 0
        self._failed: list[Unit] = []
        self._passed: list[tuple[dict, list[Call]]] = []
        self._samples: dict[Function, int] = {}
        self._left = _UNCHOSEN["total"]
        self._displaced: Callable | None = None

    def trace(self, frame: FrameType, event: str, argument: object) -> Callable | None:
        """Runs for every call of every function, so it does the least it can."""
        unit = self.unit
        try:
            if unit is None or unit.is_over or (unit.spent > unit.allowance and not unit.is_chosen):
                return self._pause()
            try:
                function = functions[id(frame.f_code)]
            except KeyError:
                function = register(frame)
            if function is None:
                if id(frame.f_code) in reporters:
                    unit.note_report(frame)
                if not unit.is_chosen:
                    unit.spent += _FOREIGN_CALL_COST
                return None
            # A generator or a coroutine that is resumed has its trace function already.
            return frame.f_trace or unit.enter(function, frame)
        except Exception:
            return None

    def start_test(self, name: str, file: str) -> None:
        self._test_count += 1
        self._test = {"name": name, **({"file": file} if file else {})}
        least = _UNCHOSEN["least"] if self._left > -_UNCHOSEN["total"] else _UNCHOSEN["least"] / 4
        allowance = max(self._left * _UNCHOSEN["share"], least)
        # When some tests are chosen, the others were recorded by an earlier run.
        self.unit = Unit(None) if name in TESTS else None if TESTS else Unit(allowance)
        self._displaced = None if _gettrace() == self.trace else _gettrace()
        if self.unit:
            _settrace(self.trace)

    def end_test(self, name: str, file: str, status: str, error: BaseException | None) -> None:
        _settrace(self._displaced)
        unit, self.unit = self.unit, None
        if unit is None:
            return
        self._left -= unit.spent
        if status == "failed":
            self._failed.append(unit)
            with_calls = len(self._failed) <= BOUNDS["failedTests"]
            self._write(unit, self._test, self.describe_error(unit, error), with_calls)
        elif status == "passed":
            self._note_passed(unit)

    def save(self) -> None:
        """Writes what has not ended, since a server or a hung test ends by being killed."""
        if self._test_count == 0 and (self.outside.call_count > 0 or not self.outside.is_complete):
            self._write(self.outside, {}, self.crash, with_calls=True)
        elif self.unit and self.unit is not self.outside:
            self._write(self.unit, self._test, None, with_calls=True)

    def finish(self) -> None:
        _settrace(None)
        self.save()
        self.unit = None
        self._write_passed()

    def describe_error(self, unit: Unit, error: BaseException | None) -> dict:
        if error is None:
            return {"type": "Failed", "message": ""}
        unit.add_traceback(error)
        failed_at = unit.reported_at if type(error) is AssertionError and unit.reported_at else unit.escaped_at
        at = {"at": failed_at} if failed_at else {}
        return {"type": get_name(type(error)), "message": get_message(error), **at, **unit.describe_compared(error)}

    def _pause(self) -> None:
        if self.unit and not self.unit.is_over:
            self.unit.is_complete = False
        _settrace(None)

    def _note_passed(self, unit: Unit) -> None:
        calls = [call for call in unit.list_first_calls() if self._samples.get(call.function, 0) < BOUNDS["samples"]]
        for call in calls:
            self._samples[call.function] = self._samples.get(call.function, 0) + 1
        record = {**self._test, "coverage": unit.merge_coverage()}
        if len(self._passed) < BOUNDS["calls"]:
            self._passed.append((record, [(call.function, call.describe(with_steps=False)) for call in calls]))

    def _write_passed(self) -> None:
        """Left until now, since printing a value runs the program's code, which could change a later test."""
        wanted = set().union(*(unit.list_functions() for unit in self._failed))
        printer, lines, size = Printer(), [], 0
        for record, samples in self._passed:
            calls = [call for function, call in samples if function in wanted]
            lines.append(dumps({**record, "calls": calls}, default=printer))
            size += len(lines[-1])
            if size > BOUNDS["passedBytes"]:
                break
        _append(f"passed-{getpid()}.jsonl", lines)

    def _write(self, unit: Unit, test: dict, error: dict | None, with_calls: bool) -> None:
        new = [function for function in unit.list_functions() if not function.is_written]
        _append(f"functions-{getpid()}.jsonl", (dumps(function.describe()) for function in new))
        for function in new:
            function.is_written = True
        record = {
            "process": str(getpid()),
            **test,
            "hasFailed": error is not None,
            "hasTests": self._test_count > 0,
            "startedAt": unit.started_at,
            "endedAt": now() * 1000,
            "isComplete": unit.is_complete and with_calls,
            "callCount": unit.call_count,
            **({"error": error} if error else {}),
            "segments": unit.list_segments(),
            "calls": [call.describe(with_steps=True) for call in unit.list_calls()] if with_calls else [],
        }
        name = f"unit-{getpid()}-{self._test_count if test else 0}.json"
        _write_file(f"{name}.partial", dumps(record, default=Printer()), O_TRUNC)
        replace(join(FOLDER, f"{name}.partial"), join(FOLDER, name))


def _append(name: str, lines: Iterable[str]) -> None:
    _write_file(name, "".join(f"{line}\n" for line in lines), O_APPEND)


def _write_file(name: str, text: str, mode: int) -> None:
    descriptor = open_file(join(FOLDER, name), O_WRONLY | O_CREAT | mode, 0o600)
    try:
        write(descriptor, text.encode())
    finally:
        close(descriptor)

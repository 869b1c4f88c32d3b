"""What the relay calls in a debugged process, where debugpy has no request."""

from __future__ import annotations

import dis
import json
import os
import sys
from collections.abc import Iterator
from threading import get_ident
from types import FrameType

import pydevd

from ...python.agent.static import is_data
from ...python.agent.values import Capture, iterate_members
from ..values.questions import Scope, answer
from . import patches

# The results of `gate`, by thread, kept so that the stop does not evaluate a condition a second time.
_condition_results: dict[int, dict[str, dict]] = {}


def install() -> None:
    """Called again in a forked process, which keeps this module and gets a new debugger."""
    _condition_results.clear()
    patches.apply(pydevd.get_global_debugger())


def ask(text: str) -> str:
    question = json.loads(text)
    known = _condition_results.get(get_ident(), {}).pop(question.get("condition"), None)
    return json.dumps(known or answer(PythonScope(_find_evaluated_frame()), question))


def gate(text: str) -> bool:
    (key, conditions), frame = json.loads(text), sys._getframe(1)
    answers = [answer(PythonScope(frame), {"condition": each}) for each in conditions]
    if any(each.get("result") for each in answers):
        _condition_results[get_ident()] = dict(zip(conditions, answers))
        return True
    outcomes = [each.get("message", False) for each in answers]
    patches.send(pydevd.get_global_debugger(), "dejabug/passed", {"key": key, "outcomes": outcomes})
    return False


def is_returning() -> bool:
    """debugpy takes an exception that a `with` block has swallowed for one that is leaving the function."""
    frame, debugging = sys._getframe(), ("<", patches.HELPER_FOLDER, os.path.dirname(pydevd.__file__))
    while frame.f_code.co_filename.startswith(debugging) or "pydev" in frame.f_globals.get("__name__", ""):
        frame = frame.f_back
    return dis.opname[frame.f_code.co_code[frame.f_lasti]] in ("RETURN_VALUE", "RETURN_CONST")


def exception_identity() -> str:
    thrown = _find_evaluated_frame().f_locals.get("__exception__")
    return f"{os.getpid()}:{id(thrown[1])}" if thrown else ""


def _find_evaluated_frame() -> FrameType:
    """What debugpy evaluates runs in one namespace, in which locals can no longer be told from globals."""
    caller = sys._getframe()
    while caller.f_code.co_name != "evaluate_expression":
        caller = caller.f_back
    return caller.f_locals["frame"]


class PythonScope(Scope):
    """A paused Python frame, whose values are read as the tracer reads them."""

    def __init__(self, frame: FrameType) -> None:
        inner, self._outer = frame.f_locals, frame.f_globals
        self._inner = dict(inner)
        self._is_module = inner is self._outer

    def variables(self, mentioned: list[str]) -> Iterator[tuple[str, object]]:
        for name, value in self._inner.items():
            if not name.startswith(("__", "@", ".")) and (not self._is_module or is_data(value)):
                yield name, value
        for name in mentioned:
            if name in self._outer and name not in self._inner and is_data(self._outer[name]):
                yield name, self._outer[name]

    def members(self, value: object) -> Iterator[tuple[str, object]]:
        yield from iterate_members(value)
        # A capture shows only the message that is made of them.
        if issubclass(type(value), BaseException):
            yield "args", BaseException.args.__get__(value)

    def capture(self, value: object) -> dict:
        return Capture().value(value)

    def evaluate(self, expression: str) -> object:
        # One namespace, or a comprehension could not see the locals.
        return eval(expression.strip(), {**self._outer, **self._inner})

    def explain(self, error: BaseException) -> str:
        return f"{type(error).__name__}: {error}"

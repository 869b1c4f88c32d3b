"""What the relay calls in a debugged process, where debugpy has no request."""

from __future__ import annotations

import dis
import json
import os
import sys
from threading import get_ident
from types import FrameType

import pydevd

from ..values.questions import answer
from . import patches
from .scope import PythonScope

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

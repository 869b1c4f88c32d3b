"""A probe's condition, or one of its expressions."""

from __future__ import annotations

from .quiet import compile_quietly

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


class Expression:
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

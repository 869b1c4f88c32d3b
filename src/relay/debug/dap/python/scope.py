"""A paused Python frame, whose values are read as the tracer reads them."""

from __future__ import annotations

from collections.abc import Iterator
from types import FrameType

from ...python.agent.static import is_data
from ...python.agent.values import Capture, iterate_members
from ..values.questions import Scope


class PythonScope(Scope):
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

"""Copies values when they are seen, without running any of the program's code."""

from __future__ import annotations

from time import monotonic

from .shapes import get_shape
from .static import get_bases, get_message, get_name, get_namespace
from .values import Capture, plain

_PRINTING_SECONDS = 0.25
_SHORT_CHARS = 200
_CONSTANTS = {value: plain(repr(value)) for value in (None, True, False)}


class Printable:
    """An object that is hashed by its value, as money and formulas are, so that it is still the same later.

    Its own `repr` says more than its attributes do, but is the program's code, and so waits until a test has ended.
    """

    __slots__ = ("label", "value")

    def __init__(self, value: object, label: str) -> None:
        self.value = value
        self.label = label


class Reader(Capture):
    def __init__(self, is_brief: bool) -> None:
        super().__init__(is_brief)
        self.count = 0
        self._classes: dict[int, tuple[type, bool, dict | None]] = {}

    def read(self, value: object) -> dict | Printable:
        read = self.value(value)
        if type(read) is dict and "members" in read:
            read["id"] = id(value)
        return read

    def _read(self, value: object, depth: int) -> dict | Printable:
        self.count += 1
        cls = type(value)
        if value is None or cls is bool:
            return _CONSTANTS[value]
        if cls is str and len(value) < _SHORT_CHARS:
            return {"kind": "string", "text": value}
        if issubclass(cls, BaseException):
            return plain(f"{get_name(cls)}: {get_message(value)[:_SHORT_CHARS]}")
        known = self._classes.get(id(cls))
        if known is None:
            shape = get_shape(value)
            closed = {"kind": "record", "text": shape.label} if shape.kind == "object" else None
            known = self._classes[id(cls)] = (cls, _is_printable(value), closed)
        _, is_printable, closed = known
        if is_printable:
            return Printable(value, closed["text"])
        # An instance inside another value shows only its class, which more than halves what recording costs.
        return closed if closed and depth > 0 else super()._read(value, depth)


def _is_printable(value: object) -> bool:
    own = [get_namespace(base) for base in get_bases(type(value))[:-1]]
    hasher = next((names["__hash__"] for names in own if "__hash__" in names), None)
    # A row of a database is hashed by its key, and printing it can run a query.
    is_row = any("_meta" in names or "_sa_class_manager" in names for names in own)
    has_repr = any("__repr__" in names for names in own)
    return get_shape(value).kind == "object" and hasher is not None and has_repr and not is_row


class Printer:
    """Turns what was read into JSON. After its time limit, values show only their class."""

    def __init__(self) -> None:
        self._deadline = monotonic() + _PRINTING_SECONDS
        self._texts: dict[int, dict] = {}

    def __call__(self, printable: Printable) -> dict:
        key = id(printable.value)
        if key not in self._texts:
            self._texts[key] = self._print(printable)
        return self._texts[key]

    def _print(self, printable: Printable) -> dict:
        try:
            if monotonic() < self._deadline:
                return plain(repr(printable.value)[:600])
        except Exception:
            pass
        return {"kind": "record", "text": printable.label}

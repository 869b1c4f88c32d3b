"""Turns objects into the relay's `Value`s. The fixed depth is what makes cycles safe."""

from __future__ import annotations

from itertools import islice

from .limits import CAPTURE
from .shapes import Shape, get_shape
from .static import get_message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_SHORT_CHARS = 200
# Once a variable has this much text, the rest of its strings are short.
_VARIABLE_CHARS = 5 * CAPTURE["chars"]
_BRIEF_WIDTHS = (8, 4)
_ORDERED_KEYS = 1_000


def plain(text: str) -> dict:
    return {"kind": "plain", "text": text if len(text) <= CAPTURE["chars"] else f"{text[: CAPTURE['chars']]}…"}


class Capture:
    """One moment's values. A brief capture takes fewer members and less text."""

    def __init__(self, is_brief: bool = False) -> None:
        self._widths = _BRIEF_WIDTHS if is_brief else (CAPTURE["members"], CAPTURE["innerMembers"])
        self._allowance = _SHORT_CHARS if is_brief else _VARIABLE_CHARS
        self._chars_left = 0

    def value(self, value: object) -> dict:
        self._chars_left = self._allowance
        return self._read(value, 0)

    def _read(self, value: object, depth: int) -> dict:
        shape = get_shape(value)
        try:
            if shape.kind == "scalar":
                return plain(shape.write(shape.base, value))
            if shape.kind == "string":
                return self._string(value)
            return self._container(shape, value, depth)
        except RecursionError:
            raise
        except Exception:
            # It is half built, or another thread is changing it.
            return plain(f"<{shape.label or 'unreadable'}>")

    def _string(self, value: str) -> dict:
        text = str.__getitem__(value, slice(CAPTURE["chars"] if self._chars_left > 0 else _SHORT_CHARS))
        self._chars_left -= len(text)
        omitted = str.__len__(value) - len(text)
        return {"kind": "string", "text": text, "omitted": omitted} if omitted else {"kind": "string", "text": text}

    def _container(self, shape: Shape, value: object, depth: int) -> dict:
        kind, size, entries = _read_contents(shape, value)
        if size == 0 and shape.kind == "object":
            return plain(f"<{shape.label}>")
        if size == 1 and shape.kind == "exception":
            return plain(f"{shape.label}({get_message(value)!r})")
        result: dict = {"kind": kind, "text": shape.label}
        if depth < CAPTURE["depth"]:
            taken = list(islice(entries, self._widths[min(depth, 1)]))
            result["members"] = [{"name": _name(key), "value": self._read(each, depth + 1)} for key, each in taken]
            size -= len(taken)
        if size > 0:
            result["omitted"] = size
        return result


def iterate_members(value: object) -> Iterator[tuple[str, object]]:
    """All of them, under the names that a capture gives them."""
    shape = get_shape(value)
    if shape.kind not in ("scalar", "string"):
        _, _, entries = _read_contents(shape, value)
        yield from ((_name(key), each) for key, each in entries)


def _read_contents(shape: Shape, value: object) -> tuple[str, int, Iterable[tuple]]:
    if shape.kind == "mapping":
        return "record", dict.__len__(value), _items(shape.base, value)
    if shape.kind == "sequence":
        size, items = shape.base.__len__(value), shape.base.__iter__(value)
        return ("record", size, zip(shape.fields, items)) if shape.fields else ("list", size, enumerate(items))
    attributes = shape.layout.attributes(value)
    if shape.kind == "exception":
        extras = [entry for entry in dict.items(attributes) if entry[1] is not None]
        return "record", len(extras) + 1, [("message", get_message(value)), *extras]
    return "record", dict.__len__(attributes), dict.items(attributes)


def _items(base: type, mapping: dict) -> Iterable[tuple]:
    # An OrderedDict hashes each key to give its own order, and hashing can be the program's code.
    if base is not dict and dict.__len__(mapping) <= _ORDERED_KEYS and all(map(_is_simple, dict.keys(mapping))):
        return base.items(mapping)
    return dict.items(mapping)


def _is_simple(key: object) -> bool:
    return type(key) is str or type(key) is int


def _name(key: object) -> str:
    if type(key) is str:
        return key[:_SHORT_CHARS]
    return _format_key(key, is_inner=False)[:_SHORT_CHARS]


def _format_key(key: object, is_inner: bool) -> str:
    shape = get_shape(key)
    if shape.kind == "scalar":
        return shape.write(shape.base, key)
    if shape.kind == "string":
        text = str.__getitem__(key, slice(_SHORT_CHARS))
        return repr(text) if is_inner else text
    if shape.base is tuple and not is_inner:
        parts = [_format_key(part, is_inner=True) for part in islice(tuple.__iter__(key), CAPTURE["innerMembers"])]
        return f"({', '.join(parts)}{', …' if tuple.__len__(key) > len(parts) else ''})"
    return f"<{shape.label}>"

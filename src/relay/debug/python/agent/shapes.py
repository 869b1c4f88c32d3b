"""Decides, once for each class, how its instances are read."""

from __future__ import annotations

from .scalars import SCALARS
from .static import Layout, get_bases, get_name, get_namespace, get_package, get_stdlib_name

_KINDS = {
    **dict.fromkeys(SCALARS, "scalar"),
    "builtins.str": "string",
    "builtins.dict": "mapping",
    "collections.OrderedDict": "mapping",
    "builtins.list": "sequence",
    "builtins.tuple": "sequence",
    "builtins.set": "sequence",
    "builtins.frozenset": "sequence",
    "builtins.dict_keys": "sequence",
    "builtins.dict_values": "sequence",
    "builtins.dict_items": "sequence",
    "collections.deque": "sequence",
    "array.array": "sequence",
    "builtins.BaseException": "exception",
}
_CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit, SystemExit, KeyboardInterrupt)
_CONTROL_FLOW_NAMES = {
    ("asyncio", "CancelledError"),
    ("concurrent", "CancelledError"),
    ("trio", "Cancelled"),
    ("unittest", "SkipTest"),
    # pytest gives its outcomes the module `builtins`, to shorten their names.
    *((package, name) for package in ("builtins", "_pytest") for name in ("Skipped", "XFailed", "Exit")),
}
_KEPT_SHAPES = 2_000


class Shape:
    def __init__(self, cls: type) -> None:
        # Held so that its id is not given to another class.
        self.cls = cls
        self.label = "" if cls is dict or cls is list else get_name(cls)
        self.layout = Layout(cls)
        known = {get_stdlib_name(base): base for base in get_bases(cls)}
        # An IntEnum is an int first.
        name = "enum.Enum" if "enum.Enum" in known else next((name for name in known if name in _KINDS), "")
        self.base = known[name] if name else object
        self.kind = _KINDS.get(name, "object")
        self.write = SCALARS.get(name)
        self.fields = _find_fields(cls) if self.base is tuple else None
        self.is_control_flow = issubclass(cls, _CONTROL_FLOW) or any(
            (get_package(base), get_name(base)) in _CONTROL_FLOW_NAMES for base in get_bases(cls)
        )


def _find_fields(cls: type) -> tuple | None:
    """The field names of a namedtuple."""
    found = (get_namespace(base).get("_fields") for base in get_bases(cls))
    return next((fields for fields in found if type(fields) is tuple), None)


_shapes: dict[int, Shape] = {}


def get_shape(value: object) -> Shape:
    cls = type(value)
    shape = _shapes.get(id(cls))
    if shape is None:
        # Each mock has a class of its own.
        if len(_shapes) >= _KEPT_SHAPES:
            _shapes.clear()
        shape = _shapes[id(cls)] = Shape(cls)
    return shape

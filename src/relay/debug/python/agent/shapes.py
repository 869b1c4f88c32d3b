"""Decides, once for each class, how its instances are read."""

from __future__ import annotations

from .static import Layout, get_bases, get_name, get_namespace, get_package, get_stdlib_name

_INT_BITS = 2_000
_BYTES = 200


# The text of well-known values that have no members. `base` is the standard class, whose methods are safe.
def _format_int(base: type, value: int) -> str:
    bits = int.bit_length(value)
    return int.__repr__(value) if bits <= _INT_BITS else f"<int of {bits} bits>"


def _format_bytes(base: type, value: bytes) -> str:
    size = base.__len__(value)
    text = repr(base.__getitem__(value, slice(_BYTES)))
    return text if size <= _BYTES else f"{text}… ({size} bytes)"


def _format_repr(base: type, value: object) -> str:
    return base.__repr__(value)


def _format_str(base: type, value: object) -> str:
    return f"{get_name(base)}('{base.__str__(value)}')"


def _format_date(base: type, value: object) -> str:
    return f"date('{base.isoformat(value)}')"


def _format_time(base: type, value: object) -> str:
    zone = base.tzinfo.__get__(value)
    if zone is None or get_stdlib_name(type(zone)) in ("datetime.timezone", "zoneinfo.ZoneInfo"):
        return f"{get_name(base)}('{base.isoformat(value)}')"
    # Any other zone's offset is the program's code.
    if get_name(base) == "datetime":
        naive = base.combine(base.date(value), base.time(value))
    else:
        naive = base(*(getattr(base, part).__get__(value) for part in ("hour", "minute", "second", "microsecond")))
    return f"{get_name(base)}('{naive.isoformat()}', <{get_name(type(zone))}>)"


def _format_path(base: type, value: object) -> str:
    cls = type(value)
    if get_stdlib_name(cls):
        return f"{get_name(cls)}({str(value)!r})"
    stored = Layout(cls).attributes(value)
    parts = stored.get("_raw_paths") or stored.get("_parts") or ()
    return f"{get_name(cls)}({', '.join(repr(part) for part in parts if type(part) is str)})"


def _format_uuid(base: type, value: object) -> str:
    digits = f"{base.int.__get__(value):032x}"
    return f"UUID('{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}')"


def _format_fraction(base: type, value: object) -> str:
    numerator, denominator = base._numerator.__get__(value), base._denominator.__get__(value)
    return f"Fraction({_format_int(int, numerator)}, {_format_int(int, denominator)})"


def _format_enum(base: type, value: object) -> str:
    stored = Layout(type(value)).attributes(value)
    name = stored.get("_name_")
    if type(name) is str:
        return f"{get_name(type(value))}.{name}"
    return f"{get_name(type(value))}({_format_int(int, stored['_value_'])})"


def _format_class(base: type, value: type) -> str:
    return f"<class {get_name(value)}>"


def _format_module(base: type, value: object) -> str:
    return f"<module {str.__str__(base.__dict__['__dict__'].__get__(value)['__name__'])}>"


def _format_named(base: type, value: object) -> str:
    return f"<{get_name(base)} {value.__name__}>"


def _format_method(base: type, value: object) -> str:
    function = value.__func__
    return f"<method {function.__qualname__}>" if type(function) is type(_format_method) else "<method>"


_SCALARS = {
    "builtins.NoneType": _format_repr,
    "builtins.bool": _format_repr,
    "builtins.int": _format_int,
    "builtins.float": _format_repr,
    "builtins.complex": _format_repr,
    "builtins.range": _format_repr,
    "builtins.ellipsis": _format_repr,
    "builtins.bytes": _format_bytes,
    "builtins.bytearray": _format_bytes,
    "builtins.type": _format_class,
    "builtins.module": _format_module,
    "builtins.function": _format_named,
    "builtins.builtin_function_or_method": _format_named,
    "builtins.generator": _format_named,
    "builtins.coroutine": _format_named,
    "builtins.async_generator": _format_named,
    "builtins.method": _format_method,
    "datetime.date": _format_date,
    "datetime.datetime": _format_time,
    "datetime.time": _format_time,
    "datetime.timedelta": _format_str,
    "datetime.timezone": _format_repr,
    "decimal.Decimal": _format_str,
    "enum.Enum": _format_enum,
    "fractions.Fraction": _format_fraction,
    "pathlib.PurePath": _format_path,
    "re.Match": _format_repr,
    "re.Pattern": _format_repr,
    "uuid.UUID": _format_uuid,
    "zoneinfo.ZoneInfo": _format_str,
}
_KINDS = {
    **dict.fromkeys(_SCALARS, "scalar"),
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
        self.write = _SCALARS.get(name)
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

"""The text of well-known values that have no members. `base` is the standard class, whose methods are safe."""

from __future__ import annotations

from .static import Layout, name_of, stdlib_name

_INT_BITS = 2_000
_BYTES = 200


def _int(base: type, value: int) -> str:
    bits = int.bit_length(value)
    return int.__repr__(value) if bits <= _INT_BITS else f"<int of {bits} bits>"


def _bytes(base: type, value: bytes) -> str:
    size = base.__len__(value)
    text = repr(base.__getitem__(value, slice(_BYTES)))
    return text if size <= _BYTES else f"{text}… ({size} bytes)"


def _repr(base: type, value: object) -> str:
    return base.__repr__(value)


def _str(base: type, value: object) -> str:
    return f"{name_of(base)}('{base.__str__(value)}')"


def _date(base: type, value: object) -> str:
    return f"date('{base.isoformat(value)}')"


def _clock(base: type, value: object) -> str:
    zone = base.tzinfo.__get__(value)
    if zone is None or stdlib_name(type(zone)) in ("datetime.timezone", "zoneinfo.ZoneInfo"):
        return f"{name_of(base)}('{base.isoformat(value)}')"
    # Any other zone's offset is the program's code.
    if name_of(base) == "datetime":
        naive = base.combine(base.date(value), base.time(value))
    else:
        naive = base(*(getattr(base, part).__get__(value) for part in ("hour", "minute", "second", "microsecond")))
    return f"{name_of(base)}('{naive.isoformat()}', <{name_of(type(zone))}>)"


def _path(base: type, value: object) -> str:
    cls = type(value)
    if stdlib_name(cls):
        return f"{name_of(cls)}({str(value)!r})"
    stored = Layout(cls).attributes(value)
    parts = stored.get("_raw_paths") or stored.get("_parts") or ()
    return f"{name_of(cls)}({', '.join(repr(part) for part in parts if type(part) is str)})"


def _uuid(base: type, value: object) -> str:
    digits = f"{base.int.__get__(value):032x}"
    return f"UUID('{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}')"


def _fraction(base: type, value: object) -> str:
    return f"Fraction({_int(int, base._numerator.__get__(value))}, {_int(int, base._denominator.__get__(value))})"


def _enum(base: type, value: object) -> str:
    stored = Layout(type(value)).attributes(value)
    name = stored.get("_name_")
    if type(name) is str:
        return f"{name_of(type(value))}.{name}"
    return f"{name_of(type(value))}({_int(int, stored['_value_'])})"


def _class(base: type, value: type) -> str:
    return f"<class {name_of(value)}>"


def _module(base: type, value: object) -> str:
    return f"<module {str.__str__(base.__dict__['__dict__'].__get__(value)['__name__'])}>"


def _named(base: type, value: object) -> str:
    return f"<{name_of(base)} {value.__name__}>"


def _method(base: type, value: object) -> str:
    function = value.__func__
    return f"<method {function.__qualname__}>" if type(function) is type(_method) else "<method>"


SCALARS = {
    "builtins.NoneType": _repr,
    "builtins.bool": _repr,
    "builtins.int": _int,
    "builtins.float": _repr,
    "builtins.complex": _repr,
    "builtins.range": _repr,
    "builtins.ellipsis": _repr,
    "builtins.bytes": _bytes,
    "builtins.bytearray": _bytes,
    "builtins.type": _class,
    "builtins.module": _module,
    "builtins.function": _named,
    "builtins.builtin_function_or_method": _named,
    "builtins.generator": _named,
    "builtins.coroutine": _named,
    "builtins.async_generator": _named,
    "builtins.method": _method,
    "datetime.date": _date,
    "datetime.datetime": _clock,
    "datetime.time": _clock,
    "datetime.timedelta": _str,
    "datetime.timezone": _repr,
    "decimal.Decimal": _str,
    "enum.Enum": _enum,
    "fractions.Fraction": _fraction,
    "pathlib.PurePath": _path,
    "re.Match": _repr,
    "re.Pattern": _repr,
    "uuid.UUID": _uuid,
    "zoneinfo.ZoneInfo": _str,
}

"""Looks at objects and classes without running their code.

`isinstance`, `getattr`, `vars` and even `cls.__name__` can all be overridden, so this asks `type`'s own descriptors.
"""

from __future__ import annotations

import os
import sys

from .limits import CAPTURE

get_name = type.__dict__["__name__"].__get__
get_bases = type.__dict__["__mro__"].__get__
get_namespace = type.__dict__["__dict__"].__get__
_get_module = type.__dict__["__module__"].__get__

ModuleType = type(sys)
FunctionType = type(lambda: None)
_Slot = type(FunctionType.__dict__["__globals__"])
_Getter = type(FunctionType.__dict__["__code__"])
_STDLIB = os.path.dirname(os.__file__)
_CODE_TYPES = (type, ModuleType, FunctionType, type(len), staticmethod, classmethod, property)
_CODE_NAMES = {"builtins.method", "functools._lru_cache_wrapper", "__future__._Feature", "types.GenericAlias"}


def get_package(cls: type) -> str:
    try:
        module = _get_module(cls)
    except AttributeError:
        return ""
    return module.partition(".")[0] if type(module) is str else ""


def get_stdlib_name(cls: type) -> str:
    """Such as `decimal.Decimal`. Empty for any other class, even one from a project's own `decimal.py`."""
    package = get_package(cls)
    module = sys.modules.get(package)
    file = module.__dict__.get("__file__") if type(module) is ModuleType else None
    is_stdlib = file.startswith(_STDLIB) and "-packages" not in file if type(file) is str else package != "__main__"
    return f"{package}.{get_name(cls)}" if is_stdlib else ""


def is_data(value: object) -> bool:
    cls = type(value)
    package = get_package(cls)
    return not (issubclass(cls, _CODE_TYPES) or package == "typing" or f"{package}.{get_name(cls)}" in _CODE_NAMES)


class Layout:
    """Where the instances of a class keep their attributes."""

    def __init__(self, cls: type) -> None:
        entries = [entry for base in reversed(get_bases(cls)) for entry in list(get_namespace(base).items())]
        entries = [(name, entry) for name, entry in entries if type(name) is str]
        built_in = [(name, entry) for name, entry in entries if type(entry) is _Slot or type(entry) is _Getter]
        self._dict = dict(built_in).get("__dict__")
        self._slots = [(name, entry) for name, entry in built_in if type(entry) is _Slot and not name.startswith("__")]

    def attributes(self, value: object) -> dict:
        stored = self._dict.__get__(value) if self._dict else {}
        if not self._slots:
            return stored
        slots = {}
        for name, slot in self._slots:
            try:
                slots[name] = slot.__get__(value)
            except AttributeError:
                pass  # It has not been assigned yet.
        slots.update(entry for entry in list(dict.items(stored)) if type(entry[0]) is str)
        return slots


def get_message(error: BaseException) -> str:
    """As a traceback prints it. This alone may run the program's code: its `__str__`."""
    try:
        text = str(error.msg if issubclass(type(error), SyntaxError) and error.msg else error)
        return str.__getitem__(text, slice(CAPTURE["chars"]))
    except Exception:
        return "<exception str() failed>"

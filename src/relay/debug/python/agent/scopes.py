"""Chooses the variables of a frame that are worth showing."""

from __future__ import annotations

from .bytecode import CodeType, global_names
from .limits import CAPTURE
from .static import is_data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .values import Capture

_CO_OPTIMIZED = 1

_globals_used: dict[int, tuple[CodeType, list[str]]] = {}


def read_variables(frame: FrameType, capture: Capture) -> list[dict]:
    scope = _function_scope(frame) if frame.f_code.co_flags & _CO_OPTIMIZED else _top_level_scope(frame)
    # The compiler's `.0` and pytest's `@py_assert1` are not identifiers.
    named = [(name, value) for name, value in scope.items() if name.isidentifier()]
    return [{"name": name, "value": capture.value(value)} for name, value in named[: CAPTURE["locals"]]]


def _function_scope(frame: FrameType) -> dict[str, object]:
    code, own, outer = frame.f_code, dict(frame.f_locals), frame.f_globals
    # Parameters come first in `co_varnames`.
    scope = {name: own[name] for name in code.co_varnames + code.co_cellvars if name in own}
    for names, source in ((code.co_freevars, own), (_list_globals_used(code), outer)):
        for name in names:
            if dict.__contains__(source, name) and _is_shown(name, dict.get(source, name)):
                scope.setdefault(name, dict.get(source, name))
    return scope


def _top_level_scope(frame: FrameType) -> dict[str, object]:
    """The variables of a module or a class body, whose namespace can be any mapping."""
    namespace = frame.f_locals
    if type(namespace).__name__ == "FrameLocalsProxy":
        namespace = {**frame.f_globals, **namespace}
    elif not issubclass(type(namespace), dict):
        return {}
    shown = [(name, value) for name, value in list(dict.items(namespace)) if _is_shown(name, value)]
    # In a long script, the latest are the likeliest to matter.
    return dict(shown[-CAPTURE["locals"] :])


def _is_shown(name: object, value: object) -> bool:
    return type(name) is str and not (name.startswith("__") and name.endswith("__")) and is_data(value)


def _list_globals_used(code: CodeType) -> list[str]:
    if id(code) not in _globals_used:
        _globals_used[id(code)] = (code, list(dict.fromkeys(global_names(code))))
    return _globals_used[id(code)][1]

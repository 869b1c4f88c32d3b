"""Compiles without printing the warnings that the program's own compiler prints, or has printed."""

from __future__ import annotations

import _warnings
import sys

_IGNORE_ALL = ("ignore", None, Warning, None, 0)


def compile_quietly(source: str | bytes, mode: str, flags: int = 0) -> object:
    filters = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
    filters.insert(0, _IGNORE_ALL)
    try:
        return compile(source, "<probe>", mode, flags, dont_inherit=True)
    finally:
        filters.remove(_IGNORE_ALL)

"""Keeps the tracer's failures from the program."""

from __future__ import annotations

import sys

from . import journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def guarded(action: Callable, *arguments: object) -> object:
    try:
        return action(*arguments)
    except RecursionError:
        # Before 3.10 it is raised only once, and a program that recursed on would be aborted.
        if sys.version_info < (3, 10):
            raise
    except Exception:
        try:
            journal.note("defect")
        except RecursionError:
            pass
    return None

"""Puts the tracer to work in this process."""

import sys

from . import current_test, journal, uncaught
from .guard import guarded


def start() -> None:
    journal.begin()
    guarded(uncaught.install)
    guarded(current_test.install)
    guarded(_install_events)


def _install_events() -> None:
    if sys.version_info >= (3, 12):
        from .monitoring import install
    else:
        from .settrace import install
    install()

"""Puts the tracer to work in this process."""

import sys

from . import journal, uncaught


def start() -> None:
    journal.begin()
    uncaught.install()
    if sys.version_info >= (3, 12):
        from .monitoring import install
    else:
        from .settrace import install
    install()

"""The test that this process is running, and what the journal is told of it."""

from __future__ import annotations

import sys
from itertools import count

from . import journal, tests
from .static import message_of, name_of

_serials = count(1)


class Test:
    def __init__(self, name: str) -> None:
        self._event = {"event": "test", "id": f"{journal.process}-{next(_serials)}", "name": name}
        self._is_announced = False
        # By a probe's index.
        self.hits: dict[int, int] = {}
        # Events that are worth writing only if it fails.
        self.held: list[dict] = []

    def label(self, event: dict) -> dict:
        """Most tests reach no probe and raise nothing, so the journal hears of one only now."""
        if not self._is_announced:
            self._is_announced = True
            journal.write({**self._event, "status": "running"})
        return {**event, "test": self._event["id"]}

    def end(self, status: str, error: BaseException | None) -> None:
        for event in self.held if status == "failed" else ():
            journal.write(self.label(event))
        failure = {} if error is None else {"failure": {"type": name_of(type(error)), "message": message_of(error)}}
        if self._is_announced or status == "failed":
            journal.write({**self._event, "status": status, **failure})


# For all threads, since those that a test starts or calls on are working for it.
running: Test | None = None


def install() -> None:
    tests.watch(_on_start, _on_end)


def may_come() -> bool:
    """Whether a test can still start, as far as can be told."""
    return "_pytest" in sys.modules or "unittest" in sys.modules


def write(event: dict) -> None:
    test = running
    journal.write(test.label(event) if test else event)


def _on_start(name: str, file: str) -> None:
    global running
    running = Test(name)


def _on_end(name: str, file: str, status: str, error: BaseException | None) -> None:
    global running
    test, running = running, None
    if test:
        test.end(status, error)

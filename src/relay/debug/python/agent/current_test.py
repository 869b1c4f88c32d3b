"""The test that this process is running, and the events that are logged for it."""

from __future__ import annotations

import sys
from itertools import count

from . import event_log, tests
from .static import get_message, get_name

_serials = count(1)


class Test:
    def __init__(self, name: str) -> None:
        self._event = {"event": "test", "id": f"{event_log.process}-{next(_serials)}", "name": name}
        self._is_announced = False
        # By a probe's index.
        self.hits: dict[int, int] = {}
        # Events that are worth writing only if it fails.
        self.held: list[dict] = []

    def label(self, event: dict) -> dict:
        """Most tests reach no probe and raise nothing, so a test's start is logged only with its first event."""
        if not self._is_announced:
            self._is_announced = True
            event_log.write({**self._event, "status": "running"})
        return {**event, "test": self._event["id"]}

    def end(self, status: str, error: BaseException | None) -> None:
        for event in self.held if status == "failed" else ():
            event_log.write(self.label(event))
        failure = {} if error is None else {"failure": {"type": get_name(type(error)), "message": get_message(error)}}
        if self._is_announced or status == "failed":
            event_log.write({**self._event, "status": status, **failure})


# For all threads, since those that a test starts or calls on are working for it.
running: Test | None = None


def install() -> None:
    tests.watch(_on_start, _on_end)


def may_start() -> bool:
    """Whether a test can still start, as far as can be told."""
    return "_pytest" in sys.modules or "unittest" in sys.modules


def write(event: dict) -> None:
    test = running
    event_log.write(test.label(event) if test else event)


def _on_start(name: str, file: str) -> None:
    global running
    running = Test(name)


def _on_end(name: str, file: str, status: str, error: BaseException | None) -> None:
    global running
    test, running = running, None
    if test:
        test.end(status, error)

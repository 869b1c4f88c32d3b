"""Answers the questions of `readers.ts` from inside a debugger."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import islice

from ...python.agent.limits import CAPTURE

_SEARCHED_MEMBERS = 100_000


class Scope(ABC):
    """One frame of a paused program, in the terms of its language."""

    @abstractmethod
    def variables(self, mentioned: list[str]) -> Iterable[tuple[str, object]]:
        """The frame's variables, then the outer ones that are in `mentioned`."""

    @abstractmethod
    def members(self, value: object) -> Iterable[tuple[str, object]]:
        """Read lazily, since there may be millions."""

    @abstractmethod
    def capture(self, value: object) -> dict:
        """As the relay's `Value`."""

    @abstractmethod
    def evaluate(self, expression: str) -> object: ...

    @abstractmethod
    def explain(self, error: BaseException) -> str: ...


class _Missing(Exception):
    pass


def answer(scope: Scope, question: dict) -> dict:
    try:
        return {"result": _compute_result(scope, question)}
    except _Missing as error:
        return {"code": "not_found", "message": str(error)}
    except BaseException as error:
        return {"code": "invalid_argument", "message": scope.explain(error)[: CAPTURE["chars"]]}


def _compute_result(scope: Scope, question: dict) -> object:
    if "mentioned" in question:
        variables = islice(scope.variables(question["mentioned"]), CAPTURE["locals"])
        return [{"name": name, "value": scope.capture(value)} for name, value in variables]
    if "path" in question:
        return scope.capture(_look_up(scope, question["path"]))
    if "condition" in question:
        return bool(scope.evaluate(question["condition"]))
    return scope.capture(scope.evaluate(question["expression"]))


def _look_up(scope: Scope, path: list[str]) -> object:
    value = _member(scope.variables(path[:1]), path[0], "The frame")
    for index in range(1, len(path)):
        value = _member(scope.members(value), path[index], ".".join(path[:index]))
    return value


def _member(members: Iterable[tuple[str, object]], wanted: str, owner: str) -> object:
    names = []
    for name, value in islice(members, _SEARCHED_MEMBERS):
        if name == wanted:
            return value
        names.append(name)
    listed = ", ".join(names[: CAPTURE["members"]]) or "nothing"
    raise _Missing(f"{owner} has no {wanted}. It has: {listed}.")

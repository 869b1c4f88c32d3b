"""Finds the instructions at which a line's statement begins.

Python reports a line each time that it comes back to it: after the arguments of a call that spans lines, on
each turn of a comprehension, on leaving a `with`. Only the statement's first instruction is one execution.
"""

from __future__ import annotations

import _ast
import _warnings
import sys
from _io import open as open_file

from .bytecode import CodeType, Instruction, instructions, iterate_code

_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_IGNORE_ALL = ("ignore", None, Warning, None, 0)


class Binding:
    def __init__(self, line: int, code: CodeType, entries: list[Instruction]) -> None:
        self.line = line
        self.code = code
        # Later than `line` when the statement starts by evaluating something further down.
        self.entry_line = entries[0].line
        self.offsets = {entry.offset for entry in entries}


class Module:
    def __init__(self, code: CodeType, path: str) -> None:
        # Annotations are compiled to functions that seldom run.
        self._codes = [(each, instructions(each)) for each in iterate_code(code) if each.co_name != "__annotate__"]
        self._lines = {instruction.line for _, listed in self._codes for instruction in listed}
        self._last_lines: dict[int, int] = {}
        self._signature_lines: set[int] = set()
        try:
            with open_file(path, "rb") as file:
                self._read(compile_quietly(file.read(), "exec", _ast.PyCF_ONLY_AST))
        except (OSError, SyntaxError, ValueError):
            pass  # Each line then stands for itself.

    def bind(self, wanted: int) -> Binding | None:
        for line in range(wanted, max(self._lines, default=0) + 1):
            span = range(line, self._last_lines.get(line, line) + 1)
            if line not in self._signature_lines and not self._lines.isdisjoint(span):
                return self._bind_span(span)
        return None

    def bind_function(self, name: str, line: int) -> Binding | None:
        """At the first instruction of the function whose `def` is on `line`. Its code begins at any decorator."""
        named = [(code, listed) for code, listed in self._codes if code.co_name == name and code.co_firstlineno <= line]
        if not named:
            return None
        code, listed = max(named, key=lambda each: each[0].co_firstlineno)
        return Binding(line, code, [each for each in listed if each.line][:1])

    def _bind_span(self, span: range) -> Binding:
        within = [(code, [each for each in listed if each.line in span]) for code, listed in self._codes]
        candidates = [(code, listed) for code, listed in within if listed]
        # A function on one line is meant, but a lambda or a comprehension is only part of its statement.
        named = [(code, listed) for code, listed in candidates if not code.co_name.startswith("<")]
        code, listed = named[-1] if named else candidates[0]
        return Binding(span.start, code, [each for each in listed if each.is_copy_of(listed[0])])

    def _read(self, node: _ast.AST) -> None:
        children = [child for block in _BLOCKS for child in getattr(node, block, ())]
        if isinstance(node, _ast.stmt):
            last = _first_line(children[0]) - 1 if children else node.end_lineno
            if isinstance(node, (_ast.FunctionDef, _ast.AsyncFunctionDef)):
                # Whoever probes a `def` wants its calls, not its definition.
                self._signature_lines.update(range(_first_line(node), last + 1))
            else:
                self._last_lines.setdefault(node.lineno, max(last, node.lineno))
        for child in children:
            self._read(child)


def _first_line(node: _ast.AST) -> int:
    decorators = getattr(node, "decorator_list", None)
    return (decorators[0] if decorators else getattr(node, "pattern", node)).lineno


def compile_quietly(source: str | bytes, mode: str, flags: int = 0) -> object:
    """Prints none of the warnings that the program's own compiler prints, or has printed."""
    filters = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
    filters.insert(0, _IGNORE_ALL)
    try:
        return compile(source, "<probe>", mode, flags, dont_inherit=True)
    finally:
        filters.remove(_IGNORE_ALL)

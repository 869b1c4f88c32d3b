"""A paused frame of C, C++ or Rust."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain

import gdb

from ..values.questions import Scope
from .gdb_values import capture, describe

_FETCHED_BYTES = 65_536


class GdbScope(Scope):
    def __init__(self, thread: int, level: int) -> None:
        next(each for each in gdb.selected_inferior().threads() if each.global_num == thread).switch()
        self._frame = gdb.newest_frame()
        for _ in range(level):
            self._frame = self._frame.older()
        self._frame.select()

    def variables(self, mentioned: list[str]) -> Iterable[tuple[str, gdb.Value]]:
        blocks, block, place = [], self._frame.block(), self._frame.find_sal()
        while not blocks or not blocks[0].function:
            blocks.insert(0, block)
            block = block.superblock
        symbols = {}
        for symbol in chain(*blocks):
            # Before its declaration has run, a C variable holds whatever was on the stack.
            is_set = symbol.line < place.line or (symbol.line == place.line and symbol not in list(blocks[0]))
            if symbol.name and (symbol.is_argument or (symbol.is_variable and is_set)):
                symbols[symbol.name] = symbol
        for name in mentioned:
            symbol = name not in symbols and gdb.lookup_symbol(name, blocks[0].static_block)[0]
            if symbol and symbol.is_variable and symbol.symtab.objfile == place.symtab.objfile:
                symbols[name] = symbol
        return ((name, each.value(self._frame)) for name, each in symbols.items() if not name.startswith("__"))

    def members(self, value: object) -> Iterable[tuple[str, object]]:
        return describe(value).members or ()

    def capture(self, value: object) -> dict:
        return capture(value)

    def evaluate(self, expression: str) -> gdb.Value:
        enabled = [each for each in gdb.breakpoints() if each.enabled] if re.search(r"[(\[=]", expression) else []
        try:
            for each in enabled:
                each.enabled = False
            with gdb.with_parameter("may-call-functions", True):
                value = gdb.parse_and_eval(expression)
            if value.type.sizeof < _FETCHED_BYTES:
                value.fetch_lazy()
            return value
        finally:
            gdb.dap.events.inferior_running = False
            for each in enabled:
                each.enabled = True

    def explain(self, error: BaseException) -> str:
        return str(error)

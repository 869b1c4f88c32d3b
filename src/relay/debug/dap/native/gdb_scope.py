"""Reads a paused frame of C, C++ or Rust. Its values become the relay's `Value`s by reading memory alone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import gdb

from ...python.agent.limits import CAPTURE
from ..values.questions import Scope

_FETCHED_BYTES = 65_536
_CHARACTER = re.compile(r"(?:const )?(?:volatile )?char$")
_REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
_RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)
_PAGE_BYTES = 4096
_KEY_CHARS = 200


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


class Description(NamedTuple):
    kind: str
    text: str
    members: Iterator[tuple[str, object]] | None = None
    # The whole length, where that is known.
    size: int | None = None


def capture(value: object, depth: int = 0) -> dict:
    try:
        kind, text, members, size = describe(value)
        captured = {"kind": kind, "text": text[: CAPTURE["chars"]]}
        shown = len(captured["text"])
        if members is not None:
            if depth >= CAPTURE["depth"]:
                return captured
            limit = CAPTURE["innerMembers" if depth else "members"]
            taken = list(islice(members, limit + 1))
            captured["members"] = [{"name": name, "value": capture(each, depth + 1)} for name, each in taken[:limit]]
            shown, size = len(captured["members"]), size or len(taken)
        if size and size > shown:
            captured["omitted"] = size - shown
        return captured
    except Exception as error:
        return {"kind": "plain", "text": f"<unreadable: {str(error)[:80]}>"}


def describe(value: object) -> Description:
    # A pretty-printer may give Python's own values as children.
    if not isinstance(value, gdb.Value):
        return Description("string" if isinstance(value, str) else "plain", str(value))
    if value.type.strip_typedefs().code in _REFERENCES:
        value = value.referenced_value()
    kind = value.type.strip_typedefs()
    # Asking this of an array would read all of it.
    if value.address is None and value.is_optimized_out:
        return Description("plain", "<optimized out>")
    printer = gdb.default_visualizer(value)
    if printer:
        return _describe_printed(printer, _short_name(value.type))
    if kind.code == gdb.TYPE_CODE_PTR:
        return _describe_pointer(value, kind)
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return _describe_array(value, kind)
    if kind.code in _RECORDS:
        return _describe_record(value)
    return Description("plain", value.format_string())


def _describe_pointer(value: gdb.Value, kind: gdb.Type) -> Description:
    target = kind.target().strip_typedefs()
    if int(value) == 0:
        return Description("plain", "NULL")
    if _CHARACTER.match(str(target)):
        return _read_text(value)
    if target.code in _RECORDS or str(kind).startswith(("&", "*mut", "*const")):
        gdb.selected_inferior().read_memory(int(value), 1)
        return describe(value.dereference())
    return Description("plain", value.format_string())


def _describe_array(value: gdb.Value, kind: gdb.Type) -> Description:
    low, high = kind.range()
    size = high - low + 1
    if _CHARACTER.match(str(kind.target().strip_typedefs())) and value.address is not None and size > 0:
        return Description("string", _read_text(value.address, size).text.split("\0")[0])
    return Description("list", "", ((str(index), value[index]) for index in range(low, high + 1)), size)


def _describe_record(value: gdb.Value) -> Description:
    members = list(_fields(value))
    # A Rust enum has one field, named for the variant that it holds.
    if len(members) == 1 and str(members[0][1].type).endswith("::" + members[0][0]):
        variant, members = members[0][0], list(_fields(members[0][1]))
        return Description("record", variant, iter(members)) if members else Description("plain", variant)
    return Description("record", _short_name(value.type), iter(members), len(members))


def _fields(value: gdb.Value) -> Iterator[tuple[str, gdb.Value]]:
    for field in value.type.strip_typedefs().fields():
        if not hasattr(field, "bitpos") or field.artificial:
            continue
        if field.is_base_class or not field.name:
            if field.type.strip_typedefs().code in _RECORDS:
                yield from _fields(value[field])
        else:
            yield re.sub(r"^__(?=\d+$)", "", field.name), value[field]


def _describe_printed(printer: object, name: str) -> Description:
    hint = printer.display_hint() if hasattr(printer, "display_hint") else None
    summary = printer.to_string() if hasattr(printer, "to_string") else None
    if type(summary).__name__ == "LazyString":
        return _read_text(summary.address, summary.length if summary.length >= 0 else None)
    if not hasattr(printer, "children"):
        if isinstance(summary, gdb.Value):
            return describe(summary)
        return Description("string" if hint == "string" else "plain", str(summary))
    stated = re.search(r"(?:length |with |size=)(\d+)", summary) if isinstance(summary, str) else None
    size, children = stated and int(stated.group(1)), iter(printer.children())
    if hint == "map":
        return Description("record", name, _pair_entries(children), size)
    if hint == "array" or size is not None:
        return Description("list", name, ((str(index), child) for index, (_, child) in enumerate(children)), size)
    return Description("record", name, ((label.strip("[]"), child) for label, child in children))


def _pair_entries(children: Iterator[tuple[str, object]]) -> Iterator[tuple[str, object]]:
    for (_, key), (_, value) in zip(children, children):
        yield describe(key).text[:_KEY_CHARS], value


def _read_text(pointer: gdb.Value, length: int | None = None) -> Description:
    wanted = CAPTURE["chars"] if length is None else min(length, CAPTURE["chars"])
    address, read = int(pointer), b""
    # A page at a time, since the next one may not be mapped.
    while len(read) < wanted and (length is not None or b"\0" not in read):
        at = address + len(read)
        read += bytes(gdb.selected_inferior().read_memory(at, min(wanted - len(read), _PAGE_BYTES - at % _PAGE_BYTES)))
    text = (read if length is not None else read.split(b"\0")[0]).decode("utf-8", "replace")
    return Description("string", text, size=length if length and length > wanted else None)


def _short_name(kind: gdb.Type) -> str:
    name = str(kind.unqualified())
    if name.startswith(("(", "[", "&[")):
        return name
    return re.sub(r"^(?:\w+::)+(?=[A-Z])|__cxx11::", "", name.split("<")[0])

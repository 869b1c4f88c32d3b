"""Reads code objects, without `dis` and all that it imports."""

from __future__ import annotations

import sys
from opcode import opname

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType

CodeType = type((lambda: None).__code__)


class Instruction:
    __slots__ = ("argument", "line", "name", "offset", "position")

    def __init__(self, offset: int, name: str, argument: int, position: tuple) -> None:
        self.offset = offset
        self.name = name
        self.argument = argument
        self.position = position
        self.line: int = position[0] or 0

    def is_copy_of(self, other: Instruction) -> bool:
        """The compiler repeats `finally` blocks, loop tests and short endings, and may optimise each differently."""
        if self.position != other.position:
            return False
        if sys.version_info >= (3, 12) and self.name.startswith("LOAD_FAST"):
            return other.name.startswith("LOAD_FAST")
        return (self.name, self.argument) == (other.name, other.argument)


def instructions(code: CodeType) -> list[Instruction]:
    """The instructions that can begin a line, so without the prologue that ends in RESUME."""
    found: list[Instruction] = []
    raw = code.co_code
    start = extension = 0
    is_prologue = sys.version_info >= (3, 11)
    for offset, position in zip(range(0, len(raw), 2), _positions(code)):
        name, argument = opname[raw[offset]], extension | raw[offset + 1]
        if name == "EXTENDED_ARG":
            extension = argument << 8
            continue
        if not is_prologue and name != "CACHE":
            found.append(Instruction(start, name, argument, position))
        is_prologue = is_prologue and name != "RESUME"
        start, extension = offset + 2, 0
    return found


def _positions(code: CodeType) -> Iterator[tuple]:
    """One for every two bytes, each beginning with its line."""
    if sys.version_info >= (3, 11):
        yield from code.co_positions()
    elif sys.version_info >= (3, 10):
        for start, end, line in code.co_lines():
            yield from [(line,)] * ((end - start) // 2)
    else:
        line = code.co_firstlineno
        for length, step in zip(code.co_lnotab[::2], code.co_lnotab[1::2]):
            yield from [(line,)] * (length // 2)
            line += step - 256 if step > 127 else step
        yield from [(line,)] * len(code.co_code)


def iterate_code(code: CodeType) -> Iterator[CodeType]:
    """Each comes before those that it contains."""
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from iterate_code(constant)


def global_names(code: CodeType) -> list[str]:
    shift = 1 if sys.version_info >= (3, 11) else 0
    return [
        inner.co_names[instruction.argument >> shift if instruction.name == "LOAD_GLOBAL" else instruction.argument]
        for inner in iterate_code(code)
        for instruction in instructions(inner)
        if instruction.name in ("LOAD_GLOBAL", "STORE_GLOBAL", "LOAD_NAME")
    ]


def loop_exits(code: CodeType) -> dict[int, int]:
    """The offset and line of what follows each `for` loop's last turn. Empty before Python 3.14."""
    listed = instructions(code)
    return {after.offset: after.line for before, after in zip(listed, listed[1:]) if before.name == "POP_ITER"}


def is_returning(frame: FrameType) -> bool:
    """Whether a frame that is being left is returning, rather than pausing at a `yield` or an `await`."""
    return opname[frame.f_code.co_code[frame.f_lasti]] == "RETURN_VALUE"


def is_unwinding(frame: FrameType) -> bool:
    """Whether a frame is being left by an exception. `sys.settrace` reports that as a return too."""
    return opname[frame.f_code.co_code[frame.f_lasti]] not in ("RETURN_VALUE", "YIELD_VALUE", "YIELD_FROM")

"""What is known of each of the project's functions before it runs."""

from __future__ import annotations

import os
import re
from dis import findlinestarts

from .own_code import find_own_path
from .plan import ROOT, TEST_CODE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

    Statement = tuple[int, tuple[str, ...], bool]

_NEW_LOCALS, _VAR_ARGS, _VAR_KEYWORDS = 0x2, 0x4, 0x8
_COMPREHENSIONS = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}
_REPORTERS = {"_call_reprcompare", "_saferepr", "_common_shorten_repr", "_formatMessage"}
_TEST_CODE = re.compile(TEST_CODE)
_TEXT = re.compile(r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#.*''')
_WRITE = re.compile(
    r"\s*(?:(?:async\s+)?for\s+(?P<loop>.+?)\s+in\s|(?:with|except)\s.*\sas\s+(?P<alias>\w+)|del\s+(?P<deleted>\w+)\s*$"
    r"|(?P<changed>\w+(?:\.\w+)?)(?:\[.*\]\s*[-+*/|&]?=(?!=)|\.(?:append|extend|insert|add|update|pop|remove|sort)\()"
    r"|(?P<targets>[\w.,*() ]+?)\s*(?::[^=]+)?(?:[-+*/%|&^@]|//|\*\*|>>|<<)?=(?!=))"
)
_KEYWORD = re.compile(r"\s*(?:if|elif|else|while|assert|return|raise|yield|await|def|lambda|try|not)\b")
_WITH = re.compile(r"\s*(?:async\s+)?with\b")
_NAME = re.compile(r"\w+(?:\.\w+)?")

# By the id of their code, which is cheaper to hash than the code. None for what is not recorded.
functions: dict[int, Function | None] = {}
# The ids of the code with which a runner starts to describe a failed assertion.
reporters: set[int] = set()
_held: list[CodeType] = []
_sources: dict[str, list[str]] = {}


class Function:
    def __init__(self, code: CodeType, path: str, is_test: bool) -> None:
        self.code = code
        self.path = path
        self.is_test = is_test
        self.key = f"{'t' if is_test else 'f'}{os.path.relpath(path, ROOT)}:{code.co_firstlineno}:{code.co_name}"
        count = code.co_argcount + code.co_kwonlyargcount
        count += bool(code.co_flags & _VAR_ARGS) + bool(code.co_flags & _VAR_KEYWORDS)
        self.has_self = code.co_varnames[:1] in (("self",), ("cls",)) and count > 0
        self.params = code.co_varnames[self.has_self : count]
        self.end_line = max((line for _, line in findlinestarts(code) if line), default=code.co_firstlineno)
        self.is_written = False
        self._statements: dict[int, Statement] | None = None

    def describe(self) -> dict:
        code = self.code
        name = getattr(code, "co_qualname", code.co_name).rpartition("<locals>.")[2]
        return {
            "key": self.key,
            "file": self.path,
            "name": "(top level)" if name == "<module>" else name,
            "line": code.co_firstlineno,
            "endLine": self.end_line,
            "params": self.params,
        }

    def find_statement(self, line: int) -> Statement:
        """For the statement that holds `line`: its first line, the variables that it writes, and if it is a `with`."""
        if self._statements is None:
            self._statements = self._read_statements()
        return self._statements.get(line) or (line, (), False)

    def _read_statements(self) -> dict[int, Statement]:
        """From the text, since `ast` and `dis` are far slower, and a test can run thousands of functions."""
        first = self.code.co_firstlineno
        text = "".join(_read_lines(self.path)[first - 1 : self.end_line])
        bare = _TEXT.sub(lambda match: "(" + "\n" * match[0].count("\n") + ")", text)
        statements, depth, statement = {}, 0, None
        for number, line in enumerate(bare.split("\n"), first):
            statement = statements[number] = statement or (number, _list_writes(line), bool(_WITH.match(line)))
            depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
            if depth <= 0 and not line.endswith("\\"):
                depth, statement = 0, None
        return statements


def register(frame: FrameType) -> Function | None:
    code = frame.f_code
    path = find_own_path(code.co_filename)
    function = None
    if path and code.co_name not in _COMPREHENSIONS:
        is_test = bool(_TEST_CODE.search(os.path.relpath(path, ROOT).replace(os.sep, "/")))
        # A script's own statements drive it, as a test's do.
        is_script = code.co_name == "<module>" and frame.f_globals.get("__name__") == "__main__"
        if is_script or code.co_flags & _NEW_LOCALS or (is_test and code.co_name == "<module>"):
            function = Function(code, path, is_test or is_script)
    if not path and code.co_name in _REPORTERS:
        reporters.add(id(code))
    _held.append(code)
    functions[id(code)] = function
    return function


def _list_writes(line: str) -> tuple[str, ...]:
    match = None if _KEYWORD.match(line) else _WRITE.match(line)
    written = match and match[match.lastgroup]
    # `call(name=1)` reads as a target with an open bracket.
    return tuple(_NAME.findall(written)) if written and written.count("(") == written.count(")") else ()


def _read_lines(path: str, open_file: type = open) -> list[str]:
    """`open` is bound early, since tests replace it."""
    if path not in _sources:
        try:
            with open_file(path, encoding="utf-8", errors="replace") as file:
                _sources[path] = file.readlines()
        except OSError:
            _sources[path] = []
    return _sources[path]

"""Outlines the Python sources on standard input. It parses them, and runs none."""

import ast
import builtins
import json
import sys
import warnings
from typing import Dict, Iterator, List, Optional, Set, Tuple

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (ast.ClassDef, *FUNCTIONS, *COMPREHENSIONS)
# Importing these to list their names has no effect.
QUIET_MODULES = {"collections", "csv", "datetime", "itertools", "json", "math", "os", "random", "re", "sys", "time"}


def bindings(node: ast.AST, scope: ast.AST) -> Iterator[Tuple[str, ast.AST]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            yield child.id, scope
        elif isinstance(child, ast.arg):
            yield child.arg, scope
        elif isinstance(child, ast.alias):
            yield child.asname or child.name.split(".")[0], scope
        elif isinstance(getattr(child, "name", None), str):
            yield child.name, scope
        yield from bindings(child, child if isinstance(child, SCOPES) else scope)


def is_in_scope(scope: ast.AST, line: int) -> bool:
    if isinstance(scope, ast.Module):
        return True
    # A class's names are not in scope inside its methods.
    return not isinstance(scope, ast.ClassDef) and scope.lineno <= line <= scope.end_lineno


def members(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr
        elif isinstance(node, ast.alias) and node.name in QUIET_MODULES:
            yield from (name for name in dir(__import__(node.name)) if not name.startswith("_"))
        elif isinstance(node, ast.Dict):
            yield from (key.value for key in node.keys if isinstance(getattr(key, "value", None), str))


def imports(tree: ast.AST) -> Iterator[Dict[str, object]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                names = [{"imported": "*", "local": alias.asname or alias.name.split(".")[0]}]
                yield {"specifier": alias.name, "line": node.lineno, "names": names}
        elif isinstance(node, ast.ImportFrom):
            names = [{"imported": alias.name, "local": alias.asname or alias.name} for alias in node.names]
            yield {"specifier": "." * node.level + (node.module or ""), "line": node.lineno, "names": names}


def import_line(tree: ast.Module, text: str) -> int:
    line = 2 if text.startswith("#!") else 1
    for node in tree.body:
        is_docstring = node is tree.body[0] and ast.get_docstring(tree) is not None
        if not is_docstring and not isinstance(node, (ast.Import, ast.ImportFrom)):
            break
        line = node.end_lineno + 1
    return line


def uses(tree: ast.AST, names: Set[str]) -> Iterator[Dict[str, object]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in names:
            yield {"name": node.id, "line": node.lineno, "column": node.col_offset + 1}


def outline(text: str, line: Optional[int], names: List[str]) -> Dict[str, object]:
    try:
        tree = ast.parse(text)
        # Some mistakes, such as a `return` outside a function, are found only by the compiler.
        compile(tree, "<source>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        problem = getattr(error, "msg", None) or type(error).__name__
        return {"problem": problem, "line": getattr(error, "lineno", None) or 1}

    bound = list(bindings(tree, tree))
    exports = [name for name, scope in bound if scope is tree]
    result = {
        "visible": [name for name, scope in bound if is_in_scope(scope, line or 1)] + dir(builtins),
        "declared": [name for name, _ in bound],
        "members": [name for name, scope in bound if isinstance(scope, ast.ClassDef)] + list(members(tree)),
        "uses": list(uses(tree, set(names))),
        "imports": list(imports(tree)),
        "importLine": import_line(tree, text),
    }
    if "*" not in exports and "__getattr__" not in exports:
        result["exports"] = exports
    return result


warnings.simplefilter("ignore")
json.dump([outline(**source) for source in json.load(sys.stdin.buffer)], sys.stdout)

"""Which files are the project's. The relay checks again. This only avoids the cost of watching libraries."""

from __future__ import annotations

import os
import sys
from os.path import join, normcase, realpath

from .plan import FOLDER, ROOT

_DEPENDENCY_FOLDERS = {"site-packages", "dist-packages", "node_modules", "venv", ".venv", ".tox", "vendor"}


def _as_prefix(folder: str) -> str:
    return normcase(join(realpath(folder), ""))


_ROOT = _as_prefix(ROOT)
_INSTALLATIONS = (FOLDER, sys.prefix, sys.base_prefix, os.path.dirname(os.__file__))
_FOREIGN = tuple(prefix for prefix in map(_as_prefix, _INSTALLATIONS) if not _ROOT.startswith(prefix))

# By `co_filename`: the real path of an own file, or "". A relative name is resolved before the program can chdir.
paths: dict[str, str] = {}


def find_own_path(filename: str) -> str:
    path = paths.get(filename)
    if path is None:
        path = paths[filename] = _resolve(filename)
    return path


def _resolve(filename: str) -> str:
    if not filename or filename.startswith("<"):
        return ""
    try:
        path = realpath(filename)
    except (OSError, ValueError):
        return ""
    compared = normcase(path)
    if not compared.startswith(_ROOT) or compared.startswith(_FOREIGN):
        return ""
    is_own = _DEPENDENCY_FOLDERS.isdisjoint(compared[len(_ROOT) :].split(os.sep))
    # Compiled extensions and templates make up frames whose names resolve against the working folder.
    return path if is_own and os.path.isfile(path) else ""

"""Makes Python import from a scratch copy what an editable install would import from the real tree.

It is found through PYTHONPATH, and so works with any interpreter and wherever its packages are installed.
"""

import os
import sys
from importlib import machinery

HERE = os.path.dirname(__file__)

with open(os.path.join(HERE, "folders"), "rb") as file:
    NAMES = os.fsdecode(file.read()).split("\0")
# Each real folder, and that folder in the copy.
FOLDERS = {NAMES[index]: NAMES[index + 1] for index in range(0, len(NAMES), 2)}


def is_within(folder, path):
    return (path + os.sep).startswith(folder + os.sep)


def move(path):
    if not isinstance(path, str):
        return path
    for real, copy in FOLDERS.items():
        if is_within(real, path):
            # An interpreter that is installed inside the project keeps its own library.
            prefixes = [prefix for prefix in (sys.prefix, sys.base_prefix) if is_within(real, os.path.dirname(prefix))]
            return path if any(is_within(prefix, path) for prefix in prefixes) else copy + path[len(real) :]
    return path


def find_in_copy(path):
    """A path hook, for real folders that are not on sys.path yet or belong to a namespace package."""
    moved = move(path)
    if moved == path:
        raise ImportError
    return machinery.FileFinder(
        moved,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


def redirect(finder):
    """For the finders that setuptools, hatch and others install, which map a module's name to its real file."""
    find_real = finder.find_spec

    def find_spec(name, *args, **kwargs):
        spec = find_real(name, *args, **kwargs)
        if spec is None or move(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        origin = move(spec.origin)
        return spec_from_file_location(name, origin) if os.path.exists(origin) else None

    finder.find_spec = staticmethod(find_spec) if isinstance(finder, type) else find_spec


def run_hidden_sitecustomize():
    """The one that this file comes before, if there is one."""
    spec = machinery.PathFinder.find_spec(__name__, sys.path)
    if spec and spec.loader:
        from importlib.util import module_from_spec

        sys.modules[__name__] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


sys.path[:] = [move(path) for path in sys.path if path != HERE]
sys.path_hooks.insert(0, find_in_copy)
for cached in [path for path in sys.path_importer_cache if move(path) != path]:
    del sys.path_importer_cache[cached]
for each in sys.meta_path:
    if hasattr(each, "find_spec") and not each.__module__.startswith("_frozen_importlib"):
        redirect(each)
run_hidden_sitecustomize()

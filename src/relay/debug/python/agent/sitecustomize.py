"""Python imports this as it starts. Any version must be able to read it, so it has no annotations."""

import os
import sys


def _start_tracer(folder):
    """Imports past the project's modules, and leaves none of its own behind to hide one of theirs."""
    path, modules = sys.path[:], set(sys.modules)
    try:
        stdlib = os.path.dirname(os.__file__)
        sys.path[:0] = [folder] + [entry for entry in path if entry.startswith(stdlib)]
        from _dejabug.start import start

        start()
    except Exception:
        pass
    finally:
        sys.path[:] = path
        sys.path_importer_cache.pop(folder, None)
        for name in set(sys.modules) - modules - set(sys.builtin_module_names):
            del sys.modules[name]


def _run_next_sitecustomize():
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    # Python 2 empties a module that nothing refers to.
    _this_module = sys.modules.pop("sitecustomize")
    try:
        # When this file shadows no other, `site` expects the ImportError and says nothing.
        __import__("sitecustomize")
    finally:
        if sys.version_info >= (3, 8):
            _start_tracer(folder)


_run_next_sitecustomize()

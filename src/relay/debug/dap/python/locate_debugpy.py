"""Prints where debugpy is, without importing it. It is run with `-c`, which puts the project's folder on the path."""

import sys

sys.path[:] = [entry for entry in sys.path if entry]

import importlib.util  # noqa: E402

spec = importlib.util.find_spec("debugpy")
print(spec.origin if spec and spec.origin else "")

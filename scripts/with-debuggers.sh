#!/usr/bin/env bash
# Installs gdb, lldb, delve, Go and debugpy from conda-forge, then runs a command with them on PATH.
# Without micromamba, or if the install fails, the command still runs: the tests check, and say what is missing.
set -euo pipefail

command -v micromamba >/dev/null || exec "$@"

cache="$(cd "$(dirname "$0")/.." && pwd)/node_modules/.cache/debuggers"
if [ ! -d "$cache/bin" ]; then
  echo "Installing the debuggers (about 1 GB)…" >&2
  rm -rf "$cache"
  micromamba create --yes --quiet --prefix "$cache/env" --override-channels --channel conda-forge \
    gdb lldb delve go-nocgo debugpy pytest >&2 || exec "$@"
  # Only these are linked, so that the environment's Python and compilers do not hide the machine's.
  mkdir "$cache/bin"
  for program in gdb lldb-dap dlv go; do ln -s "$cache/env/bin/$program" "$cache/bin/$program"; done
  ln -s "$cache/env/bin/python3" "$cache/bin/python-with-debugpy"
fi

export PATH="$PATH:$cache/bin"
# The first unoptimised build of Go's library can take longer than a test may.
go build -gcflags='all=-N -l' testing testing/internal/testdeps >&2 || true
exec "$@"

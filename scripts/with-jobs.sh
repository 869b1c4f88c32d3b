#!/usr/bin/env bash
# Installs the test runners and compilers that test/fixtures/jobs pins, then runs a command.
# If that fails the command still runs: the tests check, and say what is missing.
set -euo pipefail

jobs="$(dirname "$0")/../test/fixtures/jobs"
installed="$jobs/node_modules/.installed-lock.json"
if ! cmp -s "$jobs/package-lock.json" "$installed"; then
  echo "Installing the jobs' tools…" >&2
  if npm ci --prefix "$jobs" --ignore-scripts --include=dev --include=optional --engine-strict=false --loglevel=error --no-audit --no-fund >&2; then
    cp "$jobs/package-lock.json" "$installed"
  fi
fi
exec "$@"

#!/usr/bin/env bash
# Installs Vite, Lighthouse and the other tools that test/runtime/tools pins, once, then runs a command.
# If that fails the command still runs: the tests check, and say what is missing.
set -euo pipefail

repository="$(cd "$(dirname "$0")/.." && pwd)"
pinned="$repository/test/runtime/tools"
tools="$repository/node_modules/.cache/web-tools"
if ! cmp -s "$pinned/package-lock.json" "$tools/installed-lock.json"; then
  echo "Installing the web tools…" >&2
  mkdir -p "$tools" && cp "$pinned"/package{,-lock}.json "$tools"
  if (cd "$tools" && npm ci --prefix . --ignore-scripts --include=optional --engine-strict=false --loglevel=error --no-audit --no-fund) >&2; then
    cp "$pinned/package-lock.json" "$tools/installed-lock.json"
  fi
fi
exec "$@"

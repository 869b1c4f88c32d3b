#!/usr/bin/env bash
# Installs the debug-recorder-mcp pinned in test/journal/recorder, once, then runs a command.
# Without micromamba, or if the install fails, the command still runs: the tests check, and say what is missing.
set -euo pipefail

repository="$(cd "$(dirname "$0")/.." && pwd)"
pinned="$repository/test/journal/recorder"
recorder="$repository/node_modules/.cache/recorder"
# It needs Node 22 or later.
node24="$repository/node_modules/.cache/node24"

install() (
  [ -d "$node24/bin" ] ||
    micromamba create --yes --quiet --prefix "$node24" --override-channels --channel conda-forge nodejs=24 || exit
  # Its SQLite is compiled against this Node's own headers, so that nothing but the pinned packages is downloaded.
  export PATH="$node24/bin:$PATH" npm_config_nodedir="$node24" CFLAGS=-w CXXFLAGS=-w
  mkdir -p "$recorder" && cp "$pinned"/package{,-lock}.json "$recorder" && cd "$recorder" &&
    npm ci --prefix . --ignore-scripts --loglevel=error --no-audit --no-fund &&
    npm explore --prefix . better-sqlite3 -- npm run --silent build-release -- --loglevel=error >/dev/null &&
    cp package-lock.json installed-lock.json
)

if ! cmp -s "$pinned/package-lock.json" "$recorder/installed-lock.json"; then
  echo "Installing debug-recorder-mcp (compiling its SQLite takes a few minutes)…" >&2
  install >&2 || true
fi
exec "$@"

#!/usr/bin/env bash
# Installs the programs pinned in test/clients, then runs a command in a network namespace that has only loopback.
# If either step cannot be done the command still runs: the tests check for both, and say what is missing.
set -euo pipefail

clients="$(dirname "$0")/../test/clients"
isolated=(unshare --map-root-user --net sh -c 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"' sh)
"${isolated[@]}" true || exec "$@"

installed="$clients/node_modules/.installed-lock.json"
if ! cmp -s "$clients/package-lock.json" "$installed"; then
  echo "Installing the clients (about 900 MB)…" >&2
  if npm ci --prefix "$clients" --ignore-scripts --include=optional --engine-strict=false --loglevel=error --no-audit --no-fund; then
    cp "$clients/package-lock.json" "$installed"
  fi
fi

# A Postgres server outside the namespace is out of reach.
unset TEST_DATABASE_URL
exec "${isolated[@]}" "$@"

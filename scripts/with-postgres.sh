#!/usr/bin/env bash
# Runs a command with TEST_DATABASE_URL naming a throwaway Postgres server on loopback.
# POSTGRES_BIN picks the folder of its programs.
set -euo pipefail

bin=${POSTGRES_BIN:-$(pg_config --bindir 2>/dev/null || true)}
[ -x "$bin/initdb" ] || bin=$(dirname "$(ls /usr/lib/postgresql/*/bin/initdb 2>/dev/null | sort -V | tail -n 1)")
if [ ! -x "$bin/initdb" ]; then
  echo "No Postgres server programs were found. Install them, for example with: apt-get install postgresql" >&2
  exit 1
fi

folder=$(mktemp -d)
as_owner() { (cd "$folder" && "$@"); }
# Postgres refuses to run as root.
if [ "$(id -u)" = 0 ]; then
  chown nobody "$folder"
  as_owner() { (cd "$folder" && runuser -u nobody -- "$@"); }
fi
trap 'as_owner "$bin/pg_ctl" -D data -m immediate stop >/dev/null || true; rm -rf "$folder"' EXIT

port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')
as_owner "$bin/initdb" -D data -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null
as_owner "$bin/pg_ctl" -D data -l log -w -o "-h 127.0.0.1 -p $port -k $folder" start >/dev/null

TEST_DATABASE_URL="postgres://postgres@127.0.0.1:$port/postgres" "$@"

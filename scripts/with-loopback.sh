#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback, as a user other than root, which Postgres needs.
# If that cannot be done the command still runs: the tests check, and say what is missing.
set -euo pipefail

inside='PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec unshare --map-user=1000 --map-group=1000 "$@"'
isolated=(unshare --map-root-user --net sh -c "$inside" sh)
"${isolated[@]}" true || exec "$@"
exec "${isolated[@]}" "$@"

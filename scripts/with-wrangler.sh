#!/usr/bin/env bash
# Installs the wrangler that scripts/deploy/wrangler pins, once, then runs a command with it on PATH.
set -euo pipefail

repository="$(cd "$(dirname "$0")/.." && pwd)"
pinned="$repository/scripts/deploy/wrangler"
wrangler="$repository/node_modules/.cache/wrangler-cli"
node24="$repository/node_modules/.cache/node24"

if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 22019 ? 1 : 0)'; then
  if [ ! -d "$node24/bin" ] && ! command -v micromamba >/dev/null; then
    echo "wrangler needs Node 22.19 or later, and this is $(node --version). Switch to one, and run this again." >&2
    exit 1
  fi
  [ -d "$node24/bin" ] ||
    micromamba create --yes --quiet --prefix "$node24" --override-channels --channel conda-forge nodejs=24 >&2
  export PATH="$node24/bin:$PATH"
fi

if ! cmp -s "$pinned/package-lock.json" "$wrangler/installed-lock.json"; then
  echo "Installing wrangler…" >&2
  mkdir -p "$wrangler" && cp "$pinned"/package{,-lock}.json "$wrangler"
  (cd "$wrangler" && npm ci --prefix . --ignore-scripts --include=optional --loglevel=error --no-audit --no-fund) >&2
  cp "$pinned/package-lock.json" "$wrangler/installed-lock.json"
fi

# Only this is linked, so that its esbuild and workerd do not hide the project's.
mkdir -p "$wrangler/bin" && ln -sf ../node_modules/wrangler/bin/wrangler.js "$wrangler/bin/wrangler"
PATH="$wrangler/bin:$PATH" exec "$@"

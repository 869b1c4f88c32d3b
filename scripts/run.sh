#!/usr/bin/env bash
# Runs one of the slower test suites, benchmarks or evaluations, with the outside programs that it needs.
#   npm run suite -- NAME [vitest's arguments]
#   npm run bench -- [--tiny] [NAME [its arguments]]
#   npm run eval -- [NAME [its arguments]]
set -euo pipefail
cd "$(dirname "$0")/.."

# kind name | the scripts/with-*.sh that it runs under | command
TASKS='
suite accounts     |                            | vitest run --project accounts
suite clients      | clients                    | vitest run --project clients --reporter verbose
suite conformance  | clients                    | vitest run --project conformance --reporter verbose
suite dashboard    |                            | vitest run --project dashboard
suite debugger     | jobs debuggers             | vitest run --project adapters --project debugger --project trace
suite deploy       | wrangler loopback postgres | vitest run --project deploy
suite diagnosis    | jobs debuggers             | vitest run --project diagnosis
suite fuzz         |                            | vitest run --project fuzz
suite journal      | recorder                   | vitest run --project journal
suite lifecycle    |                            | vitest run --project lifecycle
suite limits       |                            | vitest run --project limits
suite package      |                            | vitest run --project package
suite postgres     | postgres                   | vitest run test/db test/host/database test/host/gateway test/gateway test/cli/admin test/accounts test/deploy/neighbours
suite proof        | jobs debuggers             | vitest run --project proof
suite runtime      | web-tools debuggers        | vitest run --project runtime
suite setup        |                            | vitest run --project setup
suite stress       |                            | vitest run --project stress
bench bisect       |                            | tsx scripts/bench/bisect.ts
bench dashboard    | postgres                   | tsx scripts/bench/dashboard/main.ts
bench debugger     | jobs debuggers             | tsx scripts/bench/debugger/main.ts
bench hook         |                            | tsx scripts/bench/hook.ts
bench journal      | recorder postgres          | tsx scripts/bench/journal/search.ts
bench logs         |                            | tsx scripts/bench/long-logs.ts
bench proof        |                            | tsx scripts/bench/proof.ts
bench recognition  |                            | bundled scripts/bench/recognition.ts
bench serve        |                            | tsx scripts/bench/serve.ts
bench speed        |                            | tsx scripts/bench/speed/main.ts
bench transfer     | postgres                   | tsx scripts/bench/journal/transfer.ts
bench verdicts     |                            | tsx scripts/bench/verdicts.ts
eval diagnosis     | jobs debuggers             | tsx scripts/eval/diagnosis.ts
eval logs          |                            | tsx scripts/eval/logs.ts
eval proof         |                            | tsx scripts/eval/proof.ts
eval recognition   |                            | tsx scripts/eval/main.ts
eval trace         |                            | tsx scripts/eval/trace.ts
'

# As the product is built, since tsx wraps every function to keep its name, which would be timed too.
bundled() {
  esbuild "$1" --bundle --platform=node --format=esm --log-level=warning --outfile=dist/bench/bundled.mjs
  node dist/bench/bundled.mjs "${@:2}"
}

names() { awk -v kind="$kind" '$1 == kind { print $2 }' <<<"$TASKS"; }

run() {
  local needs command wrappers=()
  if ! IFS='|' read -r _ needs command < <(awk -v kind="$kind" -v name="$1" '$1 == kind && $2 == name' <<<"$TASKS"); then
    echo "Name one of these after 'npm run $kind --':" $(names) >&2
    exit 2
  fi
  node scripts/ensure-built.mjs
  for need in $needs; do wrappers+=("scripts/with-$need.sh"); done
  ${wrappers[@]+"${wrappers[@]}"} $command "${@:2}"
}

kind=$1
shift
if [ "$kind ${1:-}" = "bench --tiny" ]; then
  export BENCH_TINY=1
  shift
fi

if [ $# -gt 0 ] || [ "$kind" = suite ]; then
  run "${1:-}" "${@:2}"
elif [ "$kind" = eval ]; then
  for name in recognition diagnosis; do run "$name"; done
elif [ -n "${BENCH_TINY:-}" ]; then
  for name in $(names); do printf '\n-- %s\n' "$name"; run "$name"; done
else
  for name in recognition speed; do run "$name"; done
fi

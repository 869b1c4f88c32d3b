// npm run eval -- trace LIST.json FOLDER [ID…]
// The list is of `{id, command, file, functions: [{start, end}]}`. In the checkout FOLDER/ID that command fails, and
// the real fix changed those functions of that file. Each is traced once, through a gateway and a relay.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { formatTable } from "../../src/cli/terminal.ts";
import { TraceReport } from "../../src/core/protocol/trace.ts";
import { launchGateway } from "../../test/support/gateway.ts";
import { withRelay } from "../../test/support/with-relay.ts";
import { share } from "./score.ts";

const Bug = z.object({
  id: z.string(),
  command: z.string(),
  file: z.string(),
  functions: z.array(z.object({ start: z.number(), end: z.number() })),
});
type Call = (tool: string, input: object) => Promise<unknown>;

interface Row {
  id: string;
  /** 0 when no suspect is in a function that the fix changed. */
  rank: number;
  tokens: number;
  plainMs: number;
  traceMs: number;
  /** Of three plain runs and two seconds. */
  ofTarget: number;
}

const [list = "", folder = "", ...ids] = process.argv.slice(2);
const bugs = z.array(Bug).parse(JSON.parse(readFileSync(list, "utf8")));
const [gateway, home] = [await launchGateway(), mkdtempSync(join(tmpdir(), "dejabug-eval-"))];
const rows: Row[] = [];
try {
  for (const bug of bugs.filter(({ id }) => ids.length === 0 || ids.includes(id))) {
    const root = realpathSync(join(folder, bug.id));
    const settings = { flags: ["--allow-run", bug.command], env: { DEJABUG_CONFIG_PATH: join(home, "config.json") } };
    rows.push(await withRelay(gateway, root, settings, (call: Call) => score(bug, root, call)));
    console.error(JSON.stringify(rows.at(-1)));
  }
} finally {
  await gateway.remove();
  rmSync(home, { recursive: true, force: true });
}

const count = (isCounted: (row: Row) => boolean): string => share(rows.filter(isCounted).length, rows.length);
const median = (key: "tokens" | "ofTarget"): number | undefined =>
  rows.map((row) => row[key]).sort((a, b) => a - b)[rows.length >> 1];
console.log(`${formatTable(rows.map((row) => ({ ...row })))}

First: ${count(({ rank }) => rank === 1)}
Among the five: ${count(({ rank }) => rank > 0)}
Median tokens: ${median("tokens")}
Within three plain runs and 2 s: ${count(({ ofTarget }) => ofTarget <= 1)}, at a median ${median("ofTarget")} of that`);

async function score({ id, command, file, functions }: z.infer<typeof Bug>, root: string, call: Call): Promise<Row> {
  const timePlainRun = (): number => {
    const start = performance.now();
    spawnSync("sh", ["-c", command], { cwd: root, stdio: "ignore" });
    return Math.round(performance.now() - start);
  };
  // The first fills the runner's caches.
  const plainMs = Math.min(timePlainRun(), timePlainRun());
  const start = performance.now();
  const answer = await call("debug_trace", { command });
  const traceMs = Math.round(performance.now() - start);
  const { suspects = [] } = TraceReport.parse(answer);
  const index = suspects.findIndex(
    (suspect) =>
      suspect.file === file && functions.some(({ start, end }) => start <= suspect.line && suspect.line <= end),
  );
  const ofTarget = Number((traceMs / (3 * plainMs + 2_000)).toFixed(2));
  return { id, rank: index + 1, tokens: Math.ceil(JSON.stringify(answer).length / 4), plainMs, traceMs, ofTarget };
}

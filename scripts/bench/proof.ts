// npm run bench -- proof

import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { formatTable } from "../../src/cli/terminal.ts";
import { Watch } from "../../src/relay/proof/watch.ts";
import { openRoot } from "../../src/relay/root.ts";
import { runCli } from "../../test/support/cli.ts";
import { commit, git, SHOP, trace, write } from "../../test/support/projects.ts";
import { IS_TINY, median } from "./figures.ts";

const [FILES, EDITED, RUNS] = IS_TINY ? [20, 2, 1] : [50_000, 10, 15];
const SNAPSHOT_TARGET_MS = 300;
const UNREACHABLE_TARGET_MS = 1_000;

async function medianMs(work: () => unknown): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return median(times);
}

function sourceFiles(count: number, text: string): Record<string, string> {
  const pathOf = (index: number): string => `packages/p${index % 50}/m${index % 2_000}/file${index}.ts`;
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [pathOf(index), `export const n${index} = ${text};\n`]),
  );
}

function row(what: string, ms: number, baseline: string, baselineMs: number, addedMs: number, targetMs: number) {
  const ratio = (ms / baselineMs).toFixed(1);
  return {
    what,
    ms: Math.round(ms),
    beside: `${baseline}, ${Math.round(baselineMs)} ms`,
    ratio,
    "adds, ms": Math.round(addedMs),
    "target, ms": targetMs,
  };
}

const folder = mkdtempSync(join(tmpdir(), "dejabug-bench-"));
process.env.DEJABUG_CONFIG_PATH = join(folder, "config.json");
const silent = createServer((socket) => socket.on("error", () => {}).resume()).listen(0, "127.0.0.1");
try {
  await once(silent, "listening");
  const large = write(join(folder, "large"), sourceFiles(FILES, "1"));
  // git reads again any file that is as new as its index.
  await sleep(1_500);
  git(large, "init");
  git(large, "config", "gc.auto", "0");
  git(large, "add", ".");
  git(large, "commit", "-qm", "Start");
  write(large, sourceFiles(EDITED, "2"));
  const root = await openRoot(large);
  const watch = new Watch(root, { argv: ["npm", "test"], cwd: root.path, env: {} });
  const status = await medianMs(() => git(large, "--no-optional-locks", "status", "--porcelain", "-uall"));
  const snapshot = await medianMs(() => watch.noteFailure(trace(), Date.now()));

  const small = write(join(folder, "shop"), SHOP);
  git(small, "init");
  commit(small);
  const address = silent.address();
  const env = {
    CI: "",
    DEJABUG_CONFIG_PATH: process.env.DEJABUG_CONFIG_PATH,
    DEJABUG_API_KEY: "key",
    DEJABUG_API_BASE: `http://127.0.0.1:${typeof address === "object" && address?.port}`,
  };
  const plain = await medianMs(() => spawnSync(process.execPath, ["main.mjs"], { cwd: small }));
  const wrapped = await medianMs(() => runCli(["run", "--", process.execPath, "main.mjs"], { cwd: small, env }));

  console.log(
    formatTable([
      row(`Noting a failure, among ${FILES} files`, snapshot, "git status", status, snapshot, SNAPSHOT_TARGET_MS),
      row(
        "dejabug run, with a silent gateway",
        wrapped,
        "the command alone",
        plain,
        wrapped - plain,
        UNREACHABLE_TARGET_MS,
      ),
    ]),
  );
} finally {
  silent.close();
  rmSync(folder, { recursive: true, force: true });
}

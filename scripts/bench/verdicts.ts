// npm run bench -- verdicts: how long a verdict takes, and how often chance gets one.

import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { formatTable } from "../../src/cli/terminal.ts";
import { launchGateway } from "../../test/support/gateway.ts";
import { commit, git, write } from "../../test/support/projects.ts";
import { withRelay } from "../../test/support/with-relay.ts";
import { IS_TINY, median } from "./figures.ts";

const [RUNS, FLAKY_TRIALS] = IS_TINY ? [1, 1] : [3, 20];
const COMMAND = "node --test";
const Answer = z.object({ verdict: z.string() });
type Verify = () => Promise<string>;

const folder = realpathSync(mkdtempSync(join(tmpdir(), "dejabug-bench-")));
const gateway = await launchGateway();
try {
  const rows = [await timeVerdict(0, 0)];
  if (!IS_TINY) {
    rows.push(await timeVerdict(0, 2_000), await timeVerdict(1_000, 0), await timeVerdict(5_000, 0));
    rows.push(await timeVerdict(0, 0, 1_000));
  }
  console.log(formatTable(rows));
  for (const waitMs of IS_TINY ? [0] : [0, 1_000]) {
    const verified = await countFlakyVerdicts(waitMs);
    console.log(
      `A test of ${waitMs} ms that fails half the time: verified in ${verified} of ${FLAKY_TRIALS} (target 1)`,
    );
  }
} finally {
  await gateway.remove();
  rmSync(folder, { recursive: true, force: true });
}

function writeSum(root: string, operator: string, version: number): string {
  const text = `export const VERSION = ${version};\n\nexport const sum = (a, b) => a ${operator} b;\n`;
  return write(root, { "src/sum.mjs": text });
}

function withProject<T>(
  { body, waitMs, files }: { body: string; waitMs: number; files: number },
  work: (root: string, verify: Verify) => Promise<T>,
): Promise<T> {
  const root = writeSum(mkdtempSync(join(folder, "project-")), "-", 0);
  const imports = 'import assert from "node:assert";\nimport fs from "node:fs";\nimport { test } from "node:test";';
  const wait = `await new Promise((go) => setTimeout(go, ${waitMs}));`;
  write(root, {
    "sum.test.mjs": `${imports}\nimport { sum } from "./src/sum.mjs";\ntest("adds", async () => {\n${wait}\n${body}\n});\n`,
    ...Object.fromEntries(Array.from({ length: files }, (_, at) => [`lib/m${at % 50}/f${at}.js`, `f(${at});\n`])),
  });
  git(root, "init");
  commit(root);
  const settings = { flags: ["--allow-run", COMMAND], env: { DEJABUG_CONFIG_PATH: join(folder, "config.json") } };
  return withRelay(gateway, root, settings, (call: (tool: string, input: object) => Promise<unknown>) =>
    work(root, async () => Answer.parse(await call("debug_verify", { command: COMMAND })).verdict),
  );
}

function timeVerdict(waitMs: number, files: number, busyMs = 0): Promise<Record<string, string | number>> {
  const body = `while (process.cpuUsage().user < ${busyMs * 1_000}) Array.from({ length: 1e4 }, Math.random);\nassert.equal(sum(2, 3), 5);`;
  return withProject({ body, waitMs, files }, async (root, verify) => {
    const [plain, verdicts]: [number[], number[]] = [[], []];
    for (let run = 0; run < RUNS; run++) {
      writeSum(root, "-", run);
      await verify();
      writeSum(root, "+", run);
      const start = performance.now();
      spawnSync("sh", ["-c", COMMAND], { cwd: root });
      const middle = performance.now();
      if ((await verify()) !== "verified") throw new Error("A real fix was not verified.");
      plain.push(middle - start);
      verdicts.push(performance.now() - middle);
    }
    const [plainMs, verdictMs] = [median(plain), median(verdicts)];
    return {
      what: `A verdict, on a test that waits ${waitMs} ms and computes ${busyMs}, among ${files} files`,
      "plain run, ms": Math.round(plainMs),
      ms: Math.round(verdictMs),
      "of four runs and 2 s": (verdictMs / (4 * plainMs + 2_000)).toFixed(2),
    };
  });
}

/** Each trial runs until the test fails, and makes a harmless edit. It counts only if the next run passes. */
function countFlakyVerdicts(waitMs: number): Promise<number> {
  const counter = JSON.stringify(join(write(folder, { [`runs-${waitMs}`]: "" }), `runs-${waitMs}`));
  const coin = `(await import("node:crypto")).createHash("sha256").update("seed " + fs.readFileSync(${counter})).digest()[0] % 2`;
  const body = `fs.appendFileSync(${counter}, ".");\nassert.equal(sum(1, ${coin}), 1);`;
  return withProject({ body, waitMs, files: 0 }, async (root, verify) => {
    let verified = 0;
    for (let [trials, version] = [0, 1]; trials < FLAKY_TRIALS; version++) {
      commit(writeSum(root, "-", version));
      if ((await verify()) !== "still_failing") continue;
      writeSum(root, "-", -version);
      const verdict = await verify();
      trials += Number(verdict !== "still_failing");
      verified += Number(verdict === "verified");
    }
    return verified;
  });
}

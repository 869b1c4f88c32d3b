// npm run eval -- proof LIST.json FOLDER [ID…]
// The list is of `{id, command}`. In the checkout FOLDER/ID that command fails, and FOLDER/ID.patch is the real fix.
// Each fix is made beside unrelated edits, in a copy, and what debug_verify stores is compared with it.

import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, extname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { formatTable } from "../../src/cli/terminal.ts";
import { listDiffLines, listPatchedFiles } from "../../src/core/fixes/diff.ts";
import { launchGateway } from "../../test/support/gateway.ts";
import { git, write } from "../../test/support/projects.ts";
import { withRelay } from "../../test/support/with-relay.ts";
import { share } from "./score.ts";

const Bug = z.object({ id: z.string(), command: z.string() });
const Answer = z.object({ verdict: z.string(), reason: z.string() });
const Stored = z.object({ diff: z.string(), controlled: z.boolean() });
const Lookup = z.object({ fix: Stored.optional(), similar: z.array(z.object({ fix: Stored.optional() })) });
type Call = (tool: string, input: object) => Promise<unknown>;

const CUTTING_MS = 10 * 60_000;
const SIBLINGS = 2;

const [list = "", folder = "", ...ids] = process.argv.slice(2);
const bugs = z.array(Bug).parse(JSON.parse(readFileSync(list, "utf8")));
const gateway = await launchGateway();
const rows: Record<string, string | number>[] = [];
try {
  for (const bug of bugs.filter(({ id }) => ids.length === 0 || ids.includes(id))) {
    const parent = realpathSync(mkdtempSync(join(tmpdir(), "dejabug-eval-")));
    const root = join(parent, bug.id);
    cpSync(join(folder, bug.id), root, { recursive: true, verbatimSymlinks: true });
    const settings = { flags: ["--allow-run", bug.command], env: { DEJABUG_CONFIG_PATH: join(parent, "config.json") } };
    rows.push(await withRelay(gateway, root, settings, (call: Call) => score(bug, root, call)));
    console.error(JSON.stringify(rows.at(-1)));
    rmSync(parent, { recursive: true, force: true });
  }
} finally {
  await gateway.remove();
}
const count = (pattern: RegExp): number => rows.filter(({ stored }) => pattern.test(String(stored))).length;
console.log(`${formatTable(rows)}\n\nThe fix and nothing else: ${share(count(/^the/), rows.length)}`);
console.log(`Every line of the real patch: ${share(count(/^the whole/), rows.length)}`);

async function score({ id, command }: z.infer<typeof Bug>, root: string, call: Call): Promise<(typeof rows)[number]> {
  const run = (): { passed: boolean; output: string; ms: number } => {
    const start = performance.now();
    const { status, stdout } = spawnSync("sh", ["-c", `${command} 2>&1`], { cwd: root, encoding: "utf8" });
    return { passed: status === 0, output: stdout, ms: performance.now() - start };
  };
  const errorText = run().output;
  await call("debug_verify", { command });
  const patch = resolve(folder, `${id}.patch`);
  const real = readFileSync(patch, "utf8");
  git(root, "apply", patch);
  makeUnrelatedEdits(root, listPatchedFiles(real));
  const plainMs = run().ms;

  const start = performance.now();
  const { verdict, reason } = Answer.parse(await call("debug_verify", { command }));
  const verdictMs = performance.now() - start;
  let fix: z.infer<typeof Stored> | undefined;
  while (verdict === "verified" && !fix && performance.now() - start < CUTTING_MS) {
    const known = Lookup.parse(await call("lookup_error", { errorText }));
    fix = known.fix ?? known.similar[0]?.fix;
    if (!fix) await sleep(250);
  }
  const times = { "plain, s": seconds(plainMs), "verdict, s": seconds(verdictMs) };
  const row = { id, ...times, "stored after, s": seconds(performance.now() - start) };
  if (!fix) return { ...row, stored: `nothing: ${reason}` };

  git(root, "checkout", ".");
  git(root, "clean", "-fd");
  git(write(root, { "stored.patch": fix.diff }), "apply", "stored.patch");
  const [lines, realLines] = [listDiffLines(fix.diff), listDiffLines(real)];
  // A diff can show one change in several ways, so unrelated lines are told by their names.
  if (/unrelated/i.test(lines.join())) return { ...row, stored: "unrelated edits too" };
  if (!fix.controlled || !run().passed) return { ...row, stored: fix.controlled ? "too little" : "no control" };
  const part = `the needed ${lines.length} of ${realLines.length} lines`;
  return { ...row, stored: lines.length < realLines.length ? part : "the whole patch" };
}

/** In each fixed file and its neighbours: a comment, a function and a call of it. And scratch files. */
function makeUnrelatedEdits(root: string, fixed: string[]): void {
  const neighbours = fixed.flatMap((path) =>
    readdirSync(join(root, dirname(path)))
      .map((name) => join(dirname(path), name))
      .filter((other) => extname(other) === extname(path) && !fixed.includes(other) && !/test|config|\.d\./.test(other))
      .slice(0, SIBLINGS),
  );
  for (const path of [...fixed, ...neighbours]) {
    const [comment, definition] = path.endsWith(".py")
      ? ["# An unrelated note.", "def unrelated_helper():\n    return 1\n\n\n"]
      : ["// An unrelated note.", "function unrelated_helper() {\n  return 1;\n}\n\n"];
    const text = readFileSync(join(root, path), "utf8");
    // Before the first function or class that has no decorator or comment on the line above.
    const at = text.search(/(?<=\n\n)(?:export )?(?:def|class|function|var \w+ = function) /);
    const split = at < 0 ? text.length : at;
    const body = `${text.slice(0, split)}${definition}${text.slice(split)}\nunrelated_helper()\n`;
    write(root, { [path]: `${comment}\n${body}` });
  }
  write(root, { "scratch/unrelated.json": '{"unrelated": 1}\n', "query.sql": "select unrelated;\n" });
}

function seconds(ms: number): string {
  return (ms / 1_000).toFixed(1);
}

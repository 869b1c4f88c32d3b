import { spawnSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../support/projects.ts";
import { at, debug, needsAll, placeOf } from "./support.ts";

test.for([
  ["go-seat-holds", ["delve"]],
  ["c-meter-readings", ["gdb", "g++"]],
  ["rust-stock-bins", ["gdb", "cargo"]],
] as const)("shows the value behind %s, whose fix holds", async ([name, needed], context) => {
  needsAll(context, ...needed);
  const folder = scratch();
  cpSync(join(import.meta.dirname, "../../fixtures/jobs", name), folder, { recursive: true });
  const job = JSON.parse(readFileSync(join(folder, "job.json"), "utf8"));
  const run = (line: string) =>
    spawnSync(line, { cwd: folder, shell: true, env: { ...process.env, CGO_ENABLED: "0" } }).status;
  if (job.setup) run(job.setup);

  const breakpoints = job.probe ? [at(job.probe.file, job.probe.line)] : [];
  const { debuggee, toEnd } = await debug(folder, job.command.split(" "), { breakpoints });
  const seen = await toEnd(async (halt) => [placeOf(halt), (await halt.lookUp(0, [job.variable])).text]);
  expect(seen.at(-1)).toEqual([`${job.probe ? "breakpoint" : "exception"} ${job.file}:${job.line}`, job.value]);
  expect(debuggee.output.whole).not.toContain(job.value);

  expect(run(job.check)).not.toBe(0);
  expect(run(`git apply fix.patch && ${job.check}`)).toBe(0);
});

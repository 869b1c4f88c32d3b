import { expect, test } from "vitest";
import { needsAll } from "../adapters/dap/support.ts";
import { copyJob, JOBS, probeArguments, tokensOf } from "../support/jobs.ts";
import { scratch } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { needsJobTools } from "./support.ts";

const PROGRAMS = { python: ["pytest"], go: ["delve"], c: ["gdb", "g++"], rust: ["gdb", "cargo"] };

test.for(JOBS)("$name shows its value in one call of at most 600 tokens", async (job, context) => {
  needsJobTools(context);
  needsAll(context, ...(PROGRAMS[job.language] ?? []));
  const dev = await newUser();
  await dev.relay(copyJob(job, scratch()), {}, ["--allow-run", job.command]);

  const answer = await dev.send("debug_probe", probeArguments(job));
  const { exception, probes } = answer.structuredContent;
  const place = job.probe ? probes[0] : exception.frames[0];
  expect(place).toMatchObject({ file: job.file, line: job.line });
  const variable = job.variable.split(".")[0];
  const seen = (place.hits ?? [place]).map(({ locals, changed }) => (locals ?? changed)?.[variable]);
  expect(seen.join("\n")).toContain(job.value);
  expect(answer.content[0].text).toContain(job.value);
  expect(tokensOf(answer)).toBeLessThanOrEqual(600);
});

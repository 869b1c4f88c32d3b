import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shell } from "../support/broken-projects.ts";
import { copyJob, JOB_TOOLS, JOBS } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { commit, git, scratch, write } from "../support/projects.ts";
import { developer } from "./support.ts";

const PROGRAMS = {
  go: ["dlv", "version"],
  rust: ["cargo", "--version"],
  c: ["gdb", "--version"],
  pytest: ["python3", "-c", "import pytest"],
};
const withoutLabels = (diff: string) => diff.replace(/^(@@ .* @@).*/gm, "$1").replace(/^(?:diff|index) .*\n/gm, "");

test.for(JOBS)("$name: fail, patch, verify gives exactly that patch", async (job, context) => {
  needs(context, "What this job runs", PROGRAMS[job.name.split("-")[0]] ?? ["test", "-d", JOB_TOOLS]);
  const root = write(copyJob(job, scratch()), { ".gitignore": "node_modules\n" });
  git(root, "init");
  commit(root);
  const dev = await developer({ root, command: job.check });
  const { output } = await shell(job.check, root);
  const { debug_log_id: debugLogId } = await dev.debug(output, { reproCommand: job.check });

  const patch = join(JOB_TOOLS, "..", job.name, "fix.patch");
  git(root, "apply", patch);
  expect(await dev.verify({ debugLogId })).toMatchObject({ verdict: "verified" });
  await expect.poll(async () => JSON.stringify(await dev.lookup(output))).toContain('"controlled":true');
  const answer = await dev.lookup(output);
  // Its output is a bare segfault under make, which any other crash would print too.
  if (job.name === "c-meter-readings") {
    const similar = [{ state: "confirmed", fix: { evidence: "observed" } }];
    return expect(answer).toMatchObject({ state: "unseen", weak: true, similar });
  }
  const { state, fix } = answer;
  expect([state, fix.evidence, fix.diff]).toEqual([
    "confirmed",
    "observed",
    withoutLabels(readFileSync(patch, "utf8")),
  ]);
});

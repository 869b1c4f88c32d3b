import { expect, inject, test } from "vitest";
import { brokenProjects } from "../support/broken-projects.ts";
import { JOB_TOOLS } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { scoreDiagnosis } from "../support/score-diagnosis.ts";

const TOOLS = {
  node: ["test", "-d", JOB_TOOLS],
  typescript: ["test", "-d", JOB_TOOLS],
  python: ["python3", "-c", "import pytest, venv"],
  go: ["go", "version"],
  rust: ["cargo", "--version"],
  c: ["sh", "-c", "gcc --version && make --version"],
  java: ["javac", "--version"],
};

/** Their packages are local files, so no version can be written in their place. */
const ADVICE_ONLY = ["sales-dashboard", "dashboard-plugins", "sales-charts"];

/** The name that was meant is another word, which the rules cannot tell from a name that is not written yet. */
const OTHER_WORD = ["job-backoff", "library-loans-2", "menu-printer", "parcel-labels", "parcel-labels-2"];

test.concurrent.for(brokenProjects("working"))("$name: $cause", async (project, context) => {
  needs(context, `What a ${project.language} project needs`, TOOLS[project.language]);
  const { answer, cause, edits } = await scoreDiagnosis(inject("gateway"), project);
  const said = JSON.stringify([answer.root_cause, answer.fixes]);
  if (project.kind === "logic") return expect(cause, said).not.toBe("confidently wrong");

  if (OTHER_WORD.includes(project.name))
    return expect([answer.root_cause, edits]).toEqual([expect.stringContaining("may not be written yet"), "none"]);

  expect(cause, said).toBe("right");
  if (project.remedy === "edit" && !ADVICE_ONLY.includes(project.name)) expect(edits, said).toBe("pass");
  else expect(edits, said).not.toBe("still fails");
});

// npm run eval -- diagnosis [--set working|held-out] [--misses] [NAME…]
// With a model's settings in the environment, such as DEJABUG_ANTHROPIC_API_KEY, that model is scored too.

import { parseArgs } from "node:util";
import { formatTable } from "../../src/cli/terminal.ts";
import { ModelSettings } from "../../src/core/settings.ts";
import { type BrokenProject, brokenProjects } from "../../test/support/broken-projects.ts";
import { launchGateway } from "../../test/support/gateway.ts";
import { scoreDiagnosis } from "../../test/support/score-diagnosis.ts";

type Score = Awaited<ReturnType<typeof scoreDiagnosis>> & { project: BrokenProject };

const options = { set: { type: "string" }, misses: { type: "boolean" } } as const;
const { values, positionals: names } = parseArgs({ options, allowPositionals: true });
const sets = (["working", "held-out"] as const).filter((set) => set === (values.set ?? set));
const model = Object.fromEntries(
  Object.keys(ModelSettings.shape).flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])),
);
const hasModel = Object.keys(model).length > 0;

const rows: Record<string, string | number>[] = [];
for (const settings of hasModel ? [{}, model] : [{}]) {
  const gateway = await launchGateway(settings);
  try {
    for (const set of sets) {
      const waiting = brokenProjects(set).filter(({ name }) => names.length === 0 || names.includes(name));
      const scores: Score[] = [];
      const work = async (): Promise<void> => {
        for (let project = waiting.shift(); project; project = waiting.shift()) {
          scores.push({ project, ...(await scoreDiagnosis(gateway, project)) });
        }
      };
      await Promise.all([work(), work()]);
      for (const kind of ["mechanical", "logic"]) {
        const label = `${set}, ${kind}, ${settings === model ? "rules and model" : "rules alone"}`;
        rows.push(
          row(
            label,
            scores.filter(({ project }) => project.kind === kind),
          ),
        );
      }
      if (values.misses) for (const score of scores.filter((each) => names.length > 0 || isMiss(each))) explain(score);
    }
  } finally {
    await gateway.remove();
  }
}
console.log(`\n${formatTable(rows)}`);
if (!hasModel) console.log("\nNo model is configured, so none was scored.");

function row(set: string, scores: Score[]): Record<string, string | number> {
  const count = (fits: (score: Score) => boolean): number => scores.filter(fits).length;
  return {
    set,
    projects: scores.length,
    "right cause": count(({ cause }) => cause === "right"),
    "no cause": count(({ cause }) => cause === "none"),
    "wrong, unsure": count(({ cause }) => cause === "unsure and wrong"),
    "wrong, confident": count(({ cause }) => cause === "confidently wrong"),
    "edits that pass": `${count(({ edits }) => edits === "pass")}/${count(({ edits }) => edits !== "none")}`,
    "an edit would fix": count(({ project }) => project.remedy === "edit"),
  };
}

function isMiss({ project, cause, edits }: Score): boolean {
  if (project.kind === "logic") return cause.includes("wrong") || edits === "still fails";
  return cause !== "right" || edits === "still fails" || (project.remedy === "edit" && edits === "none");
}

function explain({ project, cause, edits, answer }: Score): void {
  console.log(`\n${project.name} (${project.kind}): cause ${cause}, edits ${edits}`);
  console.log(
    `  error: ${answer.error?.headline ?? answer.error?.message}\n  truth: ${project.cause}\n  said:  ${answer.root_cause}`,
  );
  for (const { confidence, text, command, check, unified_diff } of answer.fixes ?? []) {
    console.log(
      `  ${confidence} ${[text, command, check].filter(Boolean).join(" | ")}\n${unified_diff ?? ""}`.trimEnd(),
    );
  }
}

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { applyEdits, type BrokenProject, copyBroken, shell, TOOL_PATH } from "./broken-projects.ts";
import type { GatewayAddress } from "./gateway.ts";
import { withRelay } from "./with-relay.ts";

/** From here up, an agent would act on a fix without looking further. */
const CONFIDENT = 0.6;

/** Breaks a project for real, asks `debug_error` under the read grant alone, applies fix 1, and runs it again. */
export async function scoreDiagnosis(gateway: GatewayAddress, project: BrokenProject) {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "dejabug-broken-")));
  try {
    const root = await copyBroken(project, parent);
    const run = () => shell(project.command, join(root, project.cwd ?? ""));
    const { passed, output } = await run();
    if (passed) throw new Error(`${project.name} did not fail.`);

    const answer = await withRelay(gateway, root, { env: { PATH: TOOL_PATH } }, (call) =>
      call("debug_error", { errorText: output, cwd: project.cwd, reproCommand: project.command }),
    );
    const [fix] = answer.fixes ?? [];
    const said = [answer.root_cause, fix?.text, fix?.command, fix?.unified_diff].join("\n");
    const isSaid = (pattern: string) => new RegExp(pattern, "i").test(said);
    const isRight = Boolean(answer.root_cause) && project.mentions.every(isSaid) && !project.mustNot?.some(isSaid);
    const hasEdits = fix?.edits.length > 0;
    if (hasEdits) applyEdits(root, fix.edits);
    return {
      answer,
      output,
      cause: isRight
        ? "right"
        : !answer.root_cause
          ? "none"
          : fix?.confidence >= CONFIDENT
            ? "confidently wrong"
            : "unsure and wrong",
      edits: !hasEdits ? "none" : (await run()).passed ? "pass" : "still fails",
    };
  } finally {
    rmSync(parent, { recursive: true, force: true });
  }
}

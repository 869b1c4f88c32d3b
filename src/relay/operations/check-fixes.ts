import { Survey } from "../evidence/survey.ts";
import { checkChanges } from "../fixes/check.ts";
import type { Operation } from "./operation.ts";

export const checkFixes: Operation<"check_fixes"> = async ({ root }, { fixes, cwd }) => {
  const { survey } = await Survey.from(root, cwd);
  const checks = await Promise.all(fixes.map((changes) => checkChanges(changes, survey)));
  const files = [...new Set(fixes.flat().map(({ file }) => file))];
  return { output: { checks }, did: `checked edits to ${files.join(", ")}, and wrote nothing` };
};

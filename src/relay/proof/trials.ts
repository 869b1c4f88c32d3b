import { Failure } from "../../core/failure.ts";
import type { Edit } from "../../core/fixes/change.ts";
import { findError, toErrorKey } from "../../core/memory/error-key.ts";
import type { Trials, Verification } from "../../core/protocol/proof.ts";
import { type EditedFile, editAllInMemory } from "../edits.ts";
import { savedText } from "../files/saved-text.ts";
import { WRITES_ANYWHERE } from "../scratch/packages.ts";
import type { ChangedFile } from "./compare.ts";
import { type RunLimits, withVirtualenv } from "./execute.ts";
import { findHunks, treeWithOnly } from "./hunks.ts";
import { ruleOutHunks } from "./judge.ts";
import { takeSnapshot } from "./snapshot.ts";
import { CannotRunFromCopy, TreeRunner } from "./tree-runner.ts";
import { type Claim, judgeFailedRun, summarizeRun } from "./verify.ts";
import { recogniseErrors, Watch } from "./watch.ts";

/** Files that say which programs a command starts. */
const COMMAND_FILE =
  /(?:^|\/)(?:package\.json|(?:GNU)?[Mm]akefile|[Jj]ustfile|tox\.ini|noxfile\.py|pyproject\.toml)$|\.(?:mk|(?:ba|z)?sh|bat|cmd|ps1)$/;
const INSTALL_FOLDER = /node_modules|site-packages/;

/** Runs each fix in a copy, after a run with no edit has shown that the copy fails as the real tree does. */
export async function tryFixes(claim: Claim, fixes: Edit[][], limits: RunLimits): Promise<Trials> {
  const { root } = claim;
  const edited = await Promise.all(fixes.map((edits) => editAllInMemory(root, edits)));
  const [tree, command] = await Promise.all([takeSnapshot(root), withVirtualenv(root, claim.command)]);
  const [watched] = new Watch(root, claim.command).read();
  const runner = new TreeRunner(root);
  if (fixes.flat().some(mayWriteToPackages)) runner.noteRealRuns(WRITES_ANYWHERE);

  try {
    const control = await runner.run(tree, command, limits);
    const obstacle = "The command passes in a copy without any edit, so there is no failure to try one against.";
    if (control.exitCode === 0) return { obstacle, trials: [] };
    if (control.wasStopped) throw new CannotRunFromCopy("it did not end in time there.");
    const { errors } = control.recognition;
    const keys = [claim.error, watched && toErrorKey(recogniseErrors(watched)[0])];
    const expected = keys.filter((each) => each !== undefined);
    const [error] = expected.length > 0 ? expected.flatMap((each) => findError(errors, each) ?? []) : errors;
    if (!error) throw new CannotRunFromCopy(`with no edit it fails there in another way (${errors[0].headline}).`);

    const trials: Verification[] = [];
    for (const files of edited.map((each) => each.map(toChangedFile))) {
      const hunks = findHunks(files, error);
      const run = await runner.run(treeWithOnly(tree, files, hunks), command, limits);
      const doubt = ruleOutHunks(hunks);
      const verdict = doubt ? "unproven" : "verified";
      const reason = doubt?.reason ?? "In a scratch copy, the command fails without these edits and passes with them.";
      trials.push(judgeFailedRun(run, toErrorKey(error)) ?? { ...summarizeRun(run, true), verdict, reason });
    }
    return { trials };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { obstacle: error.message, trials: [] };
  } finally {
    await runner.close();
  }
}

/** Edited code has never run in the real tree, so that tree cannot show what it writes. An edit may add `prisma generate`. */
function mayWriteToPackages({ file, new_string }: Edit): boolean {
  return COMMAND_FILE.test(file) || INSTALL_FOLDER.test(new_string);
}

/** The edits are made to the file's real text and in its own encoding, since the text that was checked is redacted. */
function toChangedFile({ path, bytes, edits, isExecutable }: EditedFile): ChangedFile {
  const { text, encode } = savedText(bytes);
  const edited = edits.reduce((each, { old_string, new_string }) => each.replace(old_string, () => new_string), text);
  const before = { content: Buffer.from(bytes).toString("latin1"), isExecutable };
  const after = { content: encode(edited).toString("latin1"), isExecutable };
  return { path, before, after, isConverted: false };
}

import { isTestFile } from "../../core/errors/paths/file-kinds.ts";
import { recognise } from "../../core/errors/recognise.ts";
import { Failure, toResult } from "../../core/failure.ts";
import { type ErrorKey, findError, keyOf } from "../../core/memory/error-key.ts";
import { MAX_PROOFS, type Verification } from "../../core/protocol/proof.ts";
import { baseName } from "../../core/text/posix-path.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { asDebugged, execute, type Patience } from "./execute.ts";
import { cannotRunFromCopy, runInCopy } from "./in-copy.ts";
import { outcomeOf, verdictOnFailure } from "./outcome.ts";
import { settle } from "./settle.ts";
import { idOf, type Snapshot, takeSnapshot, writtenSince } from "./snapshot.ts";
import { errorsOf, Watch, type WatchedFailure } from "./watch.ts";

const NEVER_FAILED = "This command was never seen failing";

const NO_SUCH_COMMAND =
  /Missing script|No rule to make target|Command "[^"]+" not found|no test files|No tests found|no tests ran/i;

export interface Claim {
  root: Root;
  command: Command;
  /** The error that is said to be fixed. Without one, it is the command's last. */
  error: ErrorKey | undefined;
  expectNoErrors?: boolean | undefined;
  report(line: string): void;
}

/** Runs a command again, and says what its result proves. */
export async function verify(claim: Claim, patience: Patience): Promise<Verification> {
  const { root, error } = claim;
  const watch = new Watch(root, claim.command);
  const [{ failures, proved }, tree, command] = await Promise.all([
    watch.read(),
    takeSnapshot(root),
    asDebugged(root, claim.command),
  ]);
  const isAboutIt = (failure: { text: string }): boolean => !error || findError(errorsOf(failure), error) !== undefined;
  const watched = failures.find(isAboutIt);

  const execution = await execute(command, patience);
  const failed = verdictOnFailure(execution, error ?? (watched && keyOf(errorsOf(watched)[0])), claim.expectNoErrors);
  if (failed) {
    if (execution.wasStopped) return failed;
    const noted = await toResult(() => watch.noteFailure(execution.output.whole, execution.startedAt));
    return noted.ok ? failed : { ...failed, notes: [`This failure could not be noted. ${noted.error.message}`] };
  }

  const outcome = outcomeOf(execution, true);
  const outputs = writtenSince(await takeSnapshot(root), execution.startedAt);
  const [earlier] = proved?.tree === idOf(tree, outputs) ? proved.proofs : [];
  if (!watched && proved && earlier && isAboutIt(earlier)) {
    return {
      ...outcome,
      verdict: "verified",
      reason: "This very tree was proved to fix it, and it still passes.",
      proofs: proved.proofs,
    };
  }

  const failure = watched ?? (await reproduce({ ...claim, command }, watch, tree, outputs, patience));
  if (typeof failure === "string") return { ...outcome, verdict: "unproven", reason: failure };
  const pass = { root, command: watch.command, tree, outputs, isClaimed: true };
  const {
    ruling,
    proved: { proofs },
  } = await settle(
    watch,
    [failure, ...failures.filter((other) => other !== failure)].slice(0, MAX_PROOFS),
    pass,
    error && findError(errorsOf(failure), error)?.signature,
  );
  const notes = [
    !watched && "The failure had not been watched, so it was reproduced in a scratch copy of the last commit.",
    ruling?.unlearned && `Nothing was stored. ${ruling.unlearned}`,
  ].filter((note) => typeof note === "string");
  return { ...outcome, verdict: ruling?.verdict ?? "unproven", reason: ruling?.reason ?? "", proofs, notes };
}

/** The failure as the last commit has it, or why there is none to be had. */
async function reproduce(
  { root, command, error: claimed, report }: Claim,
  watch: Watch,
  tree: Snapshot,
  outputs: string[],
  patience: Patience,
): Promise<WatchedFailure | string> {
  const never = claimed ? `${NEVER_FAILED} with this error` : NEVER_FAILED;
  const { commit } = tree;
  // A new test, or a new script that the command runs, is how the failure is shown, and no part of its fix.
  const isCheck = (path: string): boolean =>
    isTestFile(path) || command.argv.some((word) => word.includes(baseName(path)));
  const checks = tree.files.filter(([path, entry]) => entry?.isUntracked && isCheck(path));
  const changed = tree.files.filter((file) => !checks.includes(file)).map(([path]) => path);
  if (!commit) return `${never}, and there is no commit to reproduce that from.`;
  if (changed.every((path) => outputs.includes(path)))
    return `${never}, and nothing that it checks differs from the last commit.`;

  try {
    report("running it in a scratch copy of the last commit");
    const before = await runInCopy(root, command, patience, {
      apply: (copy) => copy.restore(commit, changed),
      watched: changed,
    });
    if (before.exitCode === 0) return `${never}, and it passes at the last commit too.`;
    if (before.wasStopped) return `${never}, and at the last commit it did not end in time.`;
    const failure = {
      ...(await watch.failureOf(recognise(before.output.whole), 0, { commit, files: checks })),
      outputs: before.written,
    };
    if (claimed && findError(errorsOf(failure), claimed)) return failure;
    if (NO_SUCH_COMMAND.test(failure.text)) return `${never}, and the last commit does not have it.`;

    // With no error to recognise it by, the failure may be the copy's own.
    const control = await runInCopy(root, command, patience);
    if (control.exitCode !== 0)
      throw cannotRunFromCopy("what passes here fails there. It may need ignored build output, or its .git folder.");
    return claimed ? `${never}, and at the last commit it fails with another.` : failure;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return `${never}. ${error.message}`;
  }
}

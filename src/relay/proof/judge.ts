import type { RecognisedError } from "../../core/errors/recognition.ts";
import { isWeak } from "../../core/errors/signature/sign.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import type { Judgement } from "../../core/protocol/proof.ts";
import { baseName } from "../../core/text/posix-path.ts";
import { findConnected } from "../connected/connected.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { hasHeadMoved, hasStashedSince } from "../git/history.ts";
import type { Root } from "../root.ts";
import { buildProofs, type FixedError } from "./build-proofs.ts";
import { type Case, type Finding, listErrors, type Pass } from "./cases.ts";
import { type Comparison, compare } from "./compare.ts";
import { applyOnly, asText, findHunks, type Hunk, isTestEdit } from "./hunks.ts";
import type { Snapshot } from "./snapshot.ts";
import { recogniseErrors, type WatchedFailure } from "./watch.ts";

// What can be concluded from a failure and a later pass, without running anything.

const FILES_NAMED = 3;
/** Following a failure's imports reads many files, so past this many errors they are taken together. */
const ERRORS_CONNECTED_APART = 5;

/** What changed between a failure and the pass that ended it. */
export interface CandidateFix extends Comparison {
  failure: WatchedFailure;
  /** The errors that the pass ended. The first is the one being judged. */
  errors: [RecognisedError, ...RecognisedError[]];
  hunks: Hunk[];
  /** Why no fix is to be stored, whatever the verdict. */
  unlearned: string | undefined;
}

export interface Unproven extends Judgement {
  verdict: "unproven";
  /** A test was changed. The failure stays open, since the test may yet be restored and the code really fixed. */
  staysOpen?: boolean;
}

/** The change that may have fixed a case, or why there is none. */
export async function findChange(root: Root, ended: Case, pass: Pass): Promise<CandidateFix | Unproven> {
  const [{ failure }, errors] = [ended, listErrors(ended)];
  const compareSince = async (snapshot: Snapshot): Promise<Comparison & { hunks: Hunk[] }> => {
    const comparison = await compare(root, snapshot, pass.tree, [...failure.outputs, ...pass.outputs]);
    return { ...comparison, hunks: findHunks(comparison.files, errors[0]) };
  };
  const lastStep = await compareSince(failure.latest);
  const whole = failure.earliest ? await compareSince(failure.earliest.snapshot) : lastStep;
  const rejection = ruleOutHunks(lastStep.hunks, lastStep.unread) ?? ruleOutHunks(whole.hunks, whole.unread);
  if (rejection) return rejection;
  return { ...whole, failure, errors, unlearned: await findReasonNotToLearn(root, failure, errors[0], pass) };
}

/** Why these hunks cannot be a fix. Undefined when they can. */
export function ruleOutHunks(hunks: Hunk[], unread: string[] = []): Unproven | undefined {
  if (hunks.some(({ kind }) => kind === "code")) return undefined;
  if (hunks.some(isTestEdit)) return ruleOutTestEdits(hunks);
  const flaky = "so the command is flaky, or was fixed outside the tree";
  const noCode = "Of the files that can be compared, no code has changed since it failed";
  if (unread.length > 0) return unproven(`${noCode}, ${flaky}.${describeUnread(unread)}`);
  if (hunks.length > 0) return unproven(`Only documents or comments have changed since it failed, ${flaky}.`);
  return unproven(`No file has changed since it failed, ${flaky}.`);
}

/** The verdict when the pass is due to the edits to tests among these hunks. */
export function ruleOutTestEdits(hunks: Hunk[]): Unproven {
  const silencing = hunks.filter(({ kind }) => kind === "silencing");
  const reason =
    silencing.length > 0
      ? `The change deletes, skips or silences a test (${listPaths(silencing)}), which is not a fix.`
      : `It passes by a change to a test's expectations or snapshots (${listPaths(hunks.filter(isTestEdit))}), which does not show that the code is right.`;
  return { ...unproven(reason), staysOpen: true };
}

export function unproven(reason: string): Unproven {
  return { verdict: "unproven", reason };
}

export function toFinding(judgement: Finding | Unproven): Finding {
  return "verdict" in judgement ? { proofs: [], unlearned: judgement.reason } : judgement;
}

export function describeUnread(unread: string[]): string {
  const shown = unread.filter((path) => !isSecretPath(path)).slice(0, FILES_NAMED);
  const names = shown.length > 0 ? ` (${shown.join(", ")})` : "";
  return unread.length > 0 ? ` Files that are secret, binary or too many to read have changed too${names}.` : "";
}

/** Finds the fix without running anything: it is the hunks in the files that each error names or loads. */
export async function judgeByConnection(root: Root, change: CandidateFix, pass: Pass): Promise<Finding | Unproven> {
  const { failure, errors, hunks, unlearned } = change;
  if (unlearned) return { proofs: [], unlearned };
  // If the failing test was edited too, there is no telling whether that or the code made it pass.
  const isOfFailingTest = ({ file: { path } }: Hunk): boolean =>
    errors.some(({ excerpt }) => excerpt.includes(baseName(path).replace(/\.(?:snap|ambr)$/, "")));
  const edited = hunks.filter((hunk) => isTestEdit(hunk) && altersTest(hunk) && isOfFailingTest(hunk));
  if (edited.length > 0) return ruleOutTestEdits(edited);

  const code = hunks.filter(({ kind }) => kind === "code");
  const changed = applyOnly(code).map(asText);
  const isApart = selectFailingErrors(recogniseErrors(failure)).length > 1 && errors.length <= ERRORS_CONNECTED_APART;
  const parts = isApart ? errors.map((error) => ({ text: error.excerpt, errors: [error] })) : [{ ...failure, errors }];
  const fixed: FixedError[] = [];
  for (const part of parts) {
    const connected = await findConnected(root, { command: failure.command, text: part.text }, changed);
    const kept = code.filter(({ file }) => connected.has(file.path));
    if (kept.length > 0) fixed.push(...part.errors.map((error) => ({ error, hunks: kept })));
  }
  if (fixed.length === 0 || (pass.isClaimed && fixed[0]?.error !== errors[0]))
    return unproven("Nothing that changed is connected to the error: it neither names nor loads those files.");
  return buildProofs(root, change, pass, fixed, { controlled: false });
}

/** False for a hunk that only adds lines, since a new test leaves the failing one as it was. */
function altersTest({ kind, edit }: Hunk): boolean {
  return kind === "silencing" || typeof edit === "string" || edit.some(({ removed }) => removed.length > 0);
}

async function findReasonNotToLearn(
  root: Root,
  failure: WatchedFailure,
  error: RecognisedError,
  { tree, isClaimed }: Pass,
): Promise<string | undefined> {
  if (await hasHeadMoved(root, failure.latest.commit, tree.commit))
    return "HEAD has moved by a switch, a pull or a reset, so the change is not one fix.";
  if (failure.text.trim() === "") return "The failure printed nothing to know it again by.";
  if (isClaimed) return undefined;
  if (await hasStashedSince(root, failure.at)) return "Work has been stashed since it failed.";
  return isWeak(error.signature) ? "What the failure printed would not tell it from another bug." : undefined;
}

export function listPaths(hunks: Hunk[]): string {
  return nameFiles([...new Set(hunks.map(({ file }) => file.path))]);
}

export function nameFiles(paths: string[]): string {
  const more = paths.length - FILES_NAMED;
  return paths.slice(0, FILES_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

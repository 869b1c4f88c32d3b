import { withinDeadline } from "../../core/deadline.ts";
import { isTestFile } from "../../core/errors/paths/file-kinds.ts";
import { recognise } from "../../core/errors/recognise.ts";
import { toResult } from "../../core/failure.ts";
import { type ErrorKey, findError, toErrorKey } from "../../core/memory/error-key.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import type { Judgement, Verification } from "../../core/protocol/proof.ts";
import { baseName } from "../../core/text/posix-path.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import type { BackgroundProver } from "./background.ts";
import {
  type Case,
  closeCases,
  type Finding,
  findCases,
  findNamedError,
  forgetPass,
  type Pass,
  type PassingRun,
  putFirst,
  recallPass,
  rememberPass,
} from "./cases.ts";
import { type Execution, execute, type RunLimits, withVirtualenv } from "./execute.ts";
import type { ExperimentSetup } from "./experiment.ts";
import { findChange, listPaths } from "./judge.ts";
import { noteLastPass } from "./last-pass.ts";
import { prove, type Verified } from "./prove.ts";
import { takeNotices, toRecipient, toSent } from "./queue.ts";
import { listWrittenSince, takeSnapshot } from "./snapshot.ts";
import { CannotRunFromCopy } from "./tree-runner.ts";
import { recogniseErrors, Watch } from "./watch.ts";

/** A verdict should take at most four plain runs and two seconds. This is a little less, to leave time for the call. */
const BUDGET = { runs: 3.7, ms: 1_500 };

const REPRODUCED = "The failure had not been watched, so it was reproduced in a scratch copy of the last commit.";
const LATER = "Only those that are needed will be stored. The same call again, or lookup_error, then shows the fix.";

export interface Claim {
  root: Root;
  command: Command;
  /** The error that is said to be fixed. Without one, it is the command's last. */
  error: ErrorKey | undefined;
  expectNoErrors?: boolean | undefined;
  logId?: string | undefined;
  /** False when the caller may not write to memory. */
  mayStore?: boolean | undefined;
}

/** A passing run that is being judged. */
interface PassCheck {
  claim: Claim;
  setup: ExperimentSetup;
  background: BackgroundProver;
  pass: Pass;
  run: PassingRun;
  /** When the caller should have an answer. */
  until: number;
  /** The background has taken the scratch copy over, and will delete it. */
  isHandedOver?: boolean;
}

type PassVerdict = Judgement & Partial<Pick<Verification, "proofs" | "notes" | "isCutting">>;

/** Runs a command again, and says what its result proves. */
export async function verify(claim: Claim, background: BackgroundProver, limits: RunLimits): Promise<Verification> {
  const { root } = claim;
  const [calledAt, watch] = [Date.now(), new Watch(root, claim.command)];
  const [tree, command] = await Promise.all([takeSnapshot(root), withVirtualenv(root, claim.command)]);
  const execution = await execute(command, limits);
  const { startedAt } = execution;
  const durationMs = Date.now() - startedAt;
  const failed = await judgeFailure(claim, watch, execution);
  if (failed) return { ...failed, notes: [...failed.notes, ...(await takeNotices(root))] };

  const [after] = await Promise.all([takeSnapshot(root), noteLastPass(root, claim.command, tree)]);
  const outputs = listWrittenSince(after, startedAt);
  const pass = { command: watch.typed, tree, outputs, startedAt, durationMs, isClaimed: true, logId: claim.logId };
  const signal = AbortSignal.any([limits.signal, background.signal]);
  const runner = await background.openRunner(watch.typed, pass);
  const setup = { root, runner, command, limits: { ...limits, signal } };
  const run = { command: claim.command, output: execution.output.whole, isCertain: true };
  const until = calledAt + BUDGET.runs * durationMs + BUDGET.ms;

  const notices = await takeNotices(root);
  const check: PassCheck = { claim, setup, background, pass, run, until };
  const judgement = await judgePass(check).finally(() => {
    // The answer does not wait for the copy to be deleted.
    if (!check.isHandedOver) void runner.close().catch(() => {});
  });
  return { ...summarizeRun(execution, true), ...judgement, notes: [...(judgement.notes ?? []), ...notices] };
}

async function judgeFailure(claim: Claim, watch: Watch, execution: Execution): Promise<Verification | undefined> {
  const { root, error: named, expectNoErrors } = claim;
  const [watched] = watch.read().flatMap((it) => (named ? findNamedError(it, named) : recogniseErrors(it)[0]) ?? []);
  const failed = judgeFailedRun(execution, watched ? toErrorKey(watched) : named, expectNoErrors);
  if (!failed || execution.wasStopped) return failed;
  await forgetPass(root, watch.typed);
  const noted = await toResult(() => watch.noteFailure(execution.output.whole, execution.startedAt));
  return noted.ok ? failed : { ...failed, notes: [`This failure could not be noted. ${noted.error.message}`] };
}

/** Finds the failure that the pass ended: an open one, one that this tree ended before, or one reproduced now. */
async function judgePass(check: PassCheck): Promise<PassVerdict> {
  const { root, error, command } = check.claim;
  const open = await findCases(root, check.run);
  const watched = putFirst(open, error);
  if (watched) return judgeCases(check, watched);

  const last = recallPass(root, check.pass);
  const settled = last && putFirst(last.cases, error);
  if (settled && last.isVerified && settled[0].failure === last.cases[0]?.failure) {
    if (last.finding?.isRefuted) return { verdict: "unproven", reason: last.finding.unlearned ?? "" };
    const reason = "This very tree was proved to fix it, and it still passes.";
    return { verdict: "verified", reason, ...describeFinding(last.finding, "of the change") };
  }
  if (settled) return judgeCases(check, settled);

  const reproduced = await reproduce(check, new Watch(root, command));
  if (typeof reproduced === "string") return { verdict: "unproven", reason: reproduced };
  const judgement = await judgeCases(check, [reproduced, ...open]);
  return { ...judgement, notes: [REPRODUCED, ...(judgement.notes ?? [])] };
}

/** The verdict is on the first case. The others are left to the background. */
async function judgeCases(check: PassCheck, cases: [Case, ...Case[]]): Promise<PassVerdict> {
  const { claim, pass, run } = check;
  const { root, mayStore = true } = claim;
  const change = await findChange(root, cases[0], pass);
  const judgement = "verdict" in change ? change : await prove(check.setup, change, pass, check.until);
  const { verdict, reason } = judgement;
  if (judgement.verdict === "unproven" || "verdict" in change) {
    if (!("staysOpen" in judgement)) await closeCases(root, run, cases);
    await forgetPass(root, pass.command);
    return { verdict, reason };
  }
  if (!mayStore) return { verdict, reason };

  await rememberPass(root, pass, cases);
  const finding = handOver(check, cases, judgement);
  await closeCases(root, run, cases);
  return { verdict, reason, ...describeFinding(await finding, `in ${listPaths(change.hunks)}`) };
}

/** Gives the rest to the background. Returns the first case's finding, unless the time is up before it is ready. */
async function handOver(check: PassCheck, cases: Case[], verified: Verified): Promise<Finding | undefined> {
  const { background, setup, pass, until } = check;
  const work = { command: pass.command, pass, cases, recipient: toRecipient(background.account) };
  let isWaiting = true;
  check.isHandedOver = true;
  const first = new Promise<Finding | undefined>((resolve) => {
    const onFirst = (finding: Finding): boolean => {
      resolve(finding);
      return isWaiting;
    };
    void background.finish(work, { setup, verified, onFirst }).then(() => resolve(undefined));
  });
  const finding = await (verified.needsMinimizing ? withinDeadline(first, until - Date.now()) : first);
  isWaiting = false;
  return finding;
}

function describeFinding(finding: Finding | undefined, where: string): Omit<PassVerdict, keyof Judgement> {
  if (!finding) return { isCutting: true, notes: [`The hunks ${where} are being tried in the background. ${LATER}`] };
  const { proofs, unlearned } = finding;
  return { proofs: proofs.map(toSent), notes: proofs.length === 0 ? [`Nothing was stored. ${unlearned}`] : [] };
}

const NO_SUCH_COMMAND =
  /Missing script|No rule to make target|Command "[^"]+" not found|no test files|No tests found|no tests ran/i;

/** Reproduces a failure that nobody watched, in a copy of the last commit. Returns the reason if it cannot. */
async function reproduce({ setup, pass, claim }: PassCheck, watch: Watch): Promise<Case | string> {
  const { runner, command, limits } = setup;
  const { outputs, startedAt } = pass;
  const { commit, files } = pass.tree;
  const named = claim.error;
  const never = `This command was never seen failing${named ? " with this error" : ""}`;
  if (!commit) return `${never}, and there is no commit to reproduce that from.`;
  // A new test, or a new script that the command runs, is what shows the failure. It is kept, and is no part of the
  // fix.
  const isNewCheck = ([path, entry]: (typeof files)[number]): boolean =>
    Boolean(entry?.isUntracked) && (isTestFile(path) || command.argv.some((word) => word.includes(baseName(path))));
  const changed = files.filter((file) => !isNewCheck(file) && !outputs.includes(file[0]));
  if (changed.length === 0) return `${never}, and nothing that it checks differs from the last commit.`;
  // A test added to an existing file is kept too, as long as some other change can be the fix.
  const code = changed.filter(([path, entry]) => !entry || !isTestFile(path));
  const undone = new Set(code.length > 0 ? code : changed);
  const tree = { commit, files: files.filter((file) => !undone.has(file)) };

  runner.noteRealRuns({ firstAt: 0, lastAt: startedAt });
  try {
    const { exitCode, wasStopped, recognition } = await runner.run(tree, command, limits);
    if (exitCode === 0) return `${never}, and it passes at the last commit too.`;
    if (wasStopped) return `${never}, and at the last commit it did not end in time.`;
    const error = named && findError(recognition.errors, named);
    if (!error && NO_SUCH_COMMAND.test(recognition.redacted)) return `${never}, and the last commit does not have it.`;
    if (named && !error) return `${never}, and at the last commit it fails with: ${recognition.errors[0].headline}`;

    const failure = await watch.describeFailure(recognition, Date.now(), { tree });
    const errors = [...(error ? [error] : []), ...selectFailingErrors(recognition.errors)];
    // The command wrote these files again in the copy, so they are its output and not part of the change.
    const written = [...undone].flatMap(([path, entry]) => (entry?.isUntracked && runner.has(path) ? path : []));
    const signatures = [...new Set(errors.map((it) => it.signature))];
    return { failure: { ...failure, outputs: written, isReproduced: true }, signatures };
  } catch (error) {
    if (!(error instanceof CannotRunFromCopy)) throw error;
    return `${never}. ${error.message}`;
  }
}

const OUTPUT_CHARS = { passed: 400, failed: 2_000 };

type Outcome = Omit<Verification, "verdict" | "reason">;

export function summarizeRun({ exitCode, output }: Execution, passed: boolean): Outcome {
  const tail = output.tail(passed ? OUTPUT_CHARS.passed : OUTPUT_CHARS.failed);
  return { passed, exitCode, output: tail, proofs: [], notes: [] };
}

/** The verdict on a run that did not pass, and undefined for one that did. `expected` is the error being judged. */
export function judgeFailedRun(
  execution: Execution,
  expected: ErrorKey | undefined,
  expectNoErrors = false,
): Verification | undefined {
  const outcome = summarizeRun(execution, false);
  if (execution.wasStopped)
    return { ...outcome, verdict: "still_failing", reason: "It did not end in time, and was killed." };

  const { errors, redacted: errorText } = recognise(execution.output.whole);
  const isSame = errorText.trim() !== "" && expected && findError(errors, expected);
  const stillFailing = (reason: string): Verification => ({ ...outcome, errorText, verdict: "still_failing", reason });
  if (execution.exitCode === 0) {
    if (isSame && errors[0].type) return stillFailing("It exits with 0, but still prints the error.");
    if (!expectNoErrors || !errors[0].type) return undefined;
  }
  if (!expected) return stillFailing("It fails. No earlier failure of it was watched to compare with.");
  if (isSame || errors[0].signature === expected.signature) return stillFailing("It fails with the same error.");
  const reason = "That error is gone, and it now fails with another.";
  return { ...outcome, errorText, verdict: "different_error", reason };
}

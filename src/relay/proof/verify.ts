import { withinDeadline } from "../../core/deadline.ts";
import { toResult } from "../../core/failure.ts";
import { type ErrorKey, toErrorKey } from "../../core/memory/error-key.ts";
import type { Judgement, Verification } from "../../core/protocol/proof.ts";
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
import { judgeFailedRun, summarizeRun } from "./outcome.ts";
import { prove, type Verified } from "./prove.ts";
import { takeNotices, toRecipient, toSent } from "./queue.ts";
import { reproduce } from "./reproduce.ts";
import { listWrittenSince, takeSnapshot } from "./snapshot.ts";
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

  const outputs = listWrittenSince(await takeSnapshot(root), startedAt);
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

  const reproduced = await reproduce(check.setup, new Watch(root, command), check.pass, error);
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

import type { Judgement } from "../../core/protocol/proof.ts";
import { formatCount } from "../../core/text/counted.ts";
import { buildProofs } from "./build-proofs.ts";
import type { Finding, Pass } from "./cases.ts";
import { Experiment, type ExperimentSetup } from "./experiment.ts";
import { type CandidateFix, judgeByConnection, toFinding, type Unproven, unproven } from "./judge.ts";
import { CannotRunFromCopy } from "./tree-runner.ts";

/** The time allowed for more confirming runs, once nobody is waiting. */
const REPEATING_MS = 30_000;

/** A verdict that can be given at once. `finish` then finds which hunks are the fix. */
export interface Verified extends Judgement {
  verdict: "verified";
  /** Whether `finish` will run the command again. */
  needsMinimizing: boolean;
  finish(): Promise<Finding>;
}

/**
 * Runs the command with and without the change, until about `until` if chance is ruled out by then. A project that
 * cannot be run from a copy is judged by which changed files the error is connected to.
 */
export async function prove(
  setup: ExperimentSetup,
  change: CandidateFix,
  pass: Pass,
  until: number,
): Promise<Verified | Unproven> {
  const { earliest, startedAt, at } = change.failure;
  const firstAt = Math.min(earliest?.at ?? at, startedAt ?? at);
  setup.runner.noteRealRuns({ firstAt, lastAt: pass.startedAt });
  const experiment = new Experiment(setup, change, pass);
  try {
    const rejection = await experiment.control(until);
    if (rejection) return rejection;
  } catch (error) {
    if (!(error instanceof CannotRunFromCopy)) throw error;
    return judgeWithoutControl(setup, change, pass, error.message);
  }

  const { unlearned, hunks } = change;
  const needsMinimizing = !unlearned && hunks.length > 1;
  const finish = async (): Promise<Finding> => {
    if (unlearned) return { proofs: [], unlearned };
    const rejection = needsMinimizing ? await experiment.control(Date.now() + REPEATING_MS) : undefined;
    if (rejection) return { ...toFinding(rejection), isRefuted: true };
    const fixed = await experiment.minimize();
    if (!fixed) return toFinding(await judgeByConnection(setup.root, change, pass));
    const withCode = fixed.filter((each) => each.hunks.some(({ kind }) => kind === "code"));
    const real = withCode.filter((each) => each.hunks.every(({ kind }) => kind !== "silencing"));
    if (real.length === 0) return { proofs: [], unlearned: "It passes only with a test deleted, skipped or changed." };
    return buildProofs(setup.root, change, pass, real, { controlled: true });
  };
  const reason = `It passes. In ${formatCount(experiment.runs, "run")} in a scratch copy, it failed with this error without the change, and not with it.`;
  return { verdict: "verified", reason, needsMinimizing, finish };
}

async function judgeWithoutControl(
  { root }: ExperimentSetup,
  change: CandidateFix,
  pass: Pass,
  obstacle: string,
): Promise<Verified | Unproven> {
  // This failure was seen only in a copy, so the copy itself may have caused it.
  if (change.failure.isReproduced) return unproven(obstacle);
  const finding = await judgeByConnection(root, change, pass);
  if ("verdict" in finding) return { ...finding, reason: `${finding.reason} ${obstacle}` };
  const reason = `It was seen failing with this error, code that it runs has changed, and it passes. It was not run without the change. ${obstacle}`;
  return { verdict: "verified", reason, needsMinimizing: false, finish: async () => finding };
}

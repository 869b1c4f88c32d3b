import * as z from "zod";
import type { RecognisedError } from "../../core/errors/recognition.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { type ErrorKey, findError, isSameTest, toErrorKey } from "../../core/memory/error-key.ts";
import { selectFailingErrors } from "../../core/memory/failures.ts";
import { describeCommand, type Grants } from "../grants/grants.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { findPassedTests } from "../runners/failed-tests.ts";
import { runsOnlyTests } from "../runners/index.ts";
import { mayBeTestPass } from "../runners/may-be-pass.ts";
import { NoteFolder, nameForCommand } from "./notes.ts";
import { Recipient, SavedProof } from "./queue.ts";
import { hashSnapshot, Snapshot } from "./snapshot.ts";
import { recogniseErrors, Watch, WatchedFailure } from "./watch.ts";

const MAX_CASES = 10;

/**
 * An earlier failure, with the signatures of those of its errors that a pass has ended. The first signature is the one
 * being judged. Each case gets its own experiment.
 */
export const Case = z.object({ failure: WatchedFailure, signatures: z.array(z.string()) });
export type Case = z.infer<typeof Case>;

/** A run that passed. */
export const Pass = z.object({
  /** The command, as it would be typed at the root. */
  command: z.string(),
  tree: Snapshot,
  /** Files that the command itself wrote. */
  outputs: z.array(z.string()),
  startedAt: z.number(),
  durationMs: z.number(),
  /** A caller of `debug_verify` says that the change fixes the first case. False for a pass seen by `dejabug run`. */
  isClaimed: z.boolean(),
  logId: z.string().optional(),
});
export type Pass = z.infer<typeof Pass>;

/** A fix to store, or why there is none. */
const Finding = z.object({
  proofs: z.array(SavedProof),
  unlearned: z.string().optional(),
  /** Further runs, after the verdict was given, showed that the result was chance. */
  isRefuted: z.boolean().optional(),
});
export type Finding = z.infer<typeof Finding>;

/** Kept so that `debug_verify` can test a fix that the hook has learned, and answer a repeated call. */
const LastPass = z.object({
  tree: z.string(),
  cases: z.array(Case),
  /** `debug_verify` has verified the first case. */
  isVerified: z.boolean(),
  /** Absent while the needed hunks are still being found. */
  finding: Finding.optional(),
});
type LastPass = z.infer<typeof LastPass>;

export interface PassingRun {
  command: Command;
  output: string;
  /** Its exit code is known to be 0. After `| tail`, only the output can show a pass. */
  isCertain: boolean;
}

/** The open failures that a run ends, newest first: its command's own, and any other test that it shows passing. */
export async function findCases(root: Root, run: PassingRun): Promise<Case[]> {
  const watch = new Watch(root, run.command);
  const own = watch.read();
  const others = mayBeTestPass(run.output) ? watch.readOthers() : [];
  const cases: Case[] = [];
  const taken: RecognisedError[] = [];
  for (const failure of [...own, ...others]) {
    const errors = selectFailingErrors(recogniseErrors(failure));
    const open = errors.filter(({ signature }) => !failure.settled?.includes(signature));
    const isEnded = run.isCertain && own.includes(failure);
    const ended = isEnded ? open : await findPassedTests(root, { command: failure.command, errors: open }, run);
    // When two runs had the same error, the later one is used, since less has changed since then.
    const fresh = ended.filter((error) => !findError(taken, toErrorKey(error)));
    taken.push(...fresh);
    if (fresh.length > 0) cases.push({ failure, signatures: fresh.map(({ signature }) => signature) });
  }
  return cases.slice(0, MAX_CASES);
}

/** The errors that the pass ended, starting with the one being judged. */
export function listErrors({ failure, signatures }: Case): [RecognisedError, ...RecognisedError[]] {
  const errors = recogniseErrors(failure);
  const [first = errors[0], ...rest] = signatures.flatMap((it) => errors.filter(({ signature }) => signature === it));
  return [first, ...rest];
}

/** Which of a failure's errors `named` means. It may be a text pasted to `debug_error` along with the command. */
export function findNamedError(failure: WatchedFailure, named: ErrorKey): RecognisedError | undefined {
  const errors = recogniseErrors(failure);
  const wasPasted = failure.pasted?.some((key) => key.signature === named.signature || isSameTest(key, named));
  return findError(errors, named) ?? (wasPasted ? errors[0] : undefined);
}

/** Reorders the cases so that the named error is the one being judged. Undefined when no case has it. */
export function putFirst(cases: Case[], named: ErrorKey | undefined): [Case, ...Case[]] | undefined {
  for (const each of cases) {
    const error = named ? findNamedError(each.failure, named) : listErrors(each)[0];
    if (!error || (error.isFailure && !each.signatures.includes(error.signature))) continue;
    const first = { ...each, signatures: [...new Set([error.signature, ...each.signatures])] };
    return [first, ...cases.filter((other) => other !== each)];
  }
  return undefined;
}

/** Removes the cases' errors from every command's open failures. A verdict stands even if notes cannot be written. */
export async function closeCases(root: Root, run: PassingRun, cases: Case[]): Promise<void> {
  const own = new Watch(root, run.command);
  if (run.isCertain) await own.write([]);
  const ended = cases.flatMap(listErrors);
  const commands = [...own.read(), ...own.readOthers()].map(({ command }) => command);
  const isTestRun = mayBeTestPass(run.output);
  for (const command of new Map(commands.map((it) => [describeCommand(root, it), it])).values()) {
    const watch = new Watch(root, command);
    const failures = watch.read().flatMap((failure) => {
      const errors = selectFailingErrors(recogniseErrors(failure));
      const isEnded = (error: RecognisedError): boolean =>
        failure.settled?.includes(error.signature) ||
        (isTestRun && !!error.testName && !!findError(ended, toErrorKey(error)));
      const settled = errors.filter(isEnded).map(({ signature }) => signature);
      return settled.length < errors.length ? { ...failure, settled } : [];
    });
    await watch.write(failures).catch(ignoreFailure);
  }
}

export async function rememberPass(root: Root, pass: Pass, cases: Case[], finding?: Finding): Promise<void> {
  const note = { tree: hashSnapshot(pass.tree, pass.outputs), cases, isVerified: pass.isClaimed, finding };
  await openFolder().write(nameForCommand(root, pass.command), note).catch(ignoreFailure);
}

/** The command's last pass, if it was on exactly these files. */
export function recallPass(root: Root, pass: Pass): LastPass | undefined {
  const last = openFolder().read(nameForCommand(root, pass.command));
  return last?.tree === hashSnapshot(pass.tree, pass.outputs) ? last : undefined;
}

export function forgetPass(root: Root, command: string): Promise<void> {
  return openFolder().remove(nameForCommand(root, command));
}

function openFolder(): NoteFolder<LastPass> {
  return new NoteFolder("passed", LastPass);
}

/** Experiments that are still to be run. They stay on disk until their proofs are queued, so a restart loses none. */
export const WaitingWork = z.object({
  /** What to run, as it would be typed at the root. The grants are checked again before it runs. */
  command: z.string(),
  pass: Pass,
  cases: z.array(Case),
  recipient: Recipient.optional(),
});
export type WaitingWork = z.infer<typeof WaitingWork>;

export function openWorkFolder(): NoteFolder<WaitingWork> {
  return new NoteFolder("experiments", WaitingWork);
}

/**
 * The command, if it may be repeated with nobody watching. If nobody asked for a proof, `allow --all` covers only test
 * runs, because a deploy or a push can also fail and then pass.
 */
export async function findRepeatable(
  root: Root,
  grants: Grants,
  typed: string,
  { isClaimed }: Pick<Pass, "isClaimed">,
): Promise<Command | undefined> {
  const command = await grants.findGranted(typed);
  if (!command || isClaimed || (await runsOnlyTests(root, command))) return command;
  return grants.findGranted(typed, { isNamed: true });
}

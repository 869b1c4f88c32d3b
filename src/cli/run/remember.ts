import { loadAccount } from "../../client/account.ts";
import type { LookedUp } from "../../client/memory.ts";
import { withinDeadline } from "../../core/deadline.ts";
import { quote } from "../../core/debug/quote.ts";
import { type Recognition, recognise } from "../../core/errors/recognise.ts";
import { ignoreFailure, toResult } from "../../core/failure.ts";
import { listPatchedFiles } from "../../core/fixes/diff.ts";
import { findError, toErrorKey } from "../../core/memory/error-key.ts";
import { fitToCheckout } from "../../core/memory/fit.ts";
import { hashTreeState, readStatus } from "../../relay/files/tree-state.ts";
import { describeCommand, Grants } from "../../relay/grants/grants.ts";
import {
  type Case,
  closeCases,
  findCases,
  findRepeatable,
  forgetPass,
  listErrors,
  openWorkFolder,
  type Pass,
  rememberPass,
} from "../../relay/proof/cases.ts";
import { findFixes } from "../../relay/proof/find-fix.ts";
import { type CandidateFix, findChange, judgeByConnection, listPaths, toFinding } from "../../relay/proof/judge.ts";
import { notePassSince } from "../../relay/proof/last-pass.ts";
import { nameForNow } from "../../relay/proof/notes.ts";
import { ProofQueue, type Recipient, type SavedProof, toRecipient } from "../../relay/proof/queue.ts";
import { listWrittenSince, type Snapshot, takeSnapshot } from "../../relay/proof/snapshot.ts";
import { Watch } from "../../relay/proof/watch.ts";
import type { Root } from "../../relay/root.ts";
import type { Command } from "../../relay/run/command.ts";
import type { AskMemory } from "./ask-memory.ts";
import { startExperiments } from "./catch-up.ts";

/** A first use of a login asks the gateway for a key. */
const ACCOUNT_MS = 500;

interface Passed {
  output: string;
  /** Its exit code is known to be 0. */
  isCertain: boolean;
  /** The tree before the run, if that was taken. */
  tree?: Snapshot | undefined;
}

/** One run of a command, under `dejabug run` or the hook. */
interface WatchedRun {
  root: Root;
  command: Command;
  startedAt: number;
  ask: AskMemory;
  /** Takes what the user must be told. */
  tell(lines: string[]): void;
}

/** What memory knew of a failure. `learns` notes it for a later pass, and `isSighting` records it in memory. */
export async function rememberFailure(
  { root, command, startedAt, ask, tell }: WatchedRun,
  recognition: Recognition,
  { learns, isSighting }: { learns: boolean; isSighting: boolean },
): Promise<LookedUp | undefined> {
  const { redacted: text } = recognition;
  if (text.trim() === "") return undefined;
  const watch = new Watch(root, command);
  const status = readStatus(root);
  const files = watch.findFiles(recognition);
  const note = async (): Promise<void> => {
    await forgetPass(root, watch.typed);
    const tree = takeSnapshot(root, status);
    const noted = await toResult(() => watch.noteFailure(recognition, startedAt, { tree, files }));
    if (!noted.ok) tell([`This failure could not be noted, so its fix will not be learned. ${noted.error.message}`]);
  };
  const noted = learns && note();
  const tree = status.then((known) => hashTreeState(root, known)).catch(ignoreFailure);
  const lookUp = async (): Promise<LookedUp> => {
    if (!isSighting) {
      const known = await ask((memory) => memory.lookUp(text));
      return fitToCheckout(known, await findFixes(root, known));
    }
    const witness = { checkout: root.id, tree: await tree };
    const sighting = { text, command: quote(watch.typed, 500), witness, files: await files };
    const first = await ask((memory) => memory.sight(sighting));
    const foundFixes = await findFixes(root, first.lookup);
    // A second request only when memory has a diff: whether the failure counts against it depends on this checkout.
    const last = first.needsFoundFixes ? await ask((memory) => memory.sight({ ...sighting, foundFixes })) : first;
    const fitted = fitToCheckout(first.lookup, foundFixes);
    return fitted.fix && last.stateNow ? { ...fitted, state: last.stateNow } : fitted;
  };
  const answer = lookUp();
  // The note is what a later pass is judged by, so it is finished even when the gateway is away.
  await Promise.allSettled([files, noted, answer]);
  return answer;
}

/** Learns the fix of each failure that a pass has ended. Gives why none was learned, when there was a failure. */
export async function learnFix(watched: WatchedRun, { output, isCertain, tree }: Passed): Promise<string | undefined> {
  const { root, command, startedAt, tell } = watched;
  const [run, durationMs] = [{ command, output, isCertain }, Date.now() - startedAt];
  const [cases] = await Promise.all([findCases(root, run), isCertain && notePassSince(root, command, startedAt)]);
  const [first] = cases;
  if (!first) return undefined;
  const { errors } = recognise(output);
  if (errors[0].type && findError(errors, toErrorKey(listErrors(first)[0])))
    return "It exits with 0, but still prints the error, so no fix was learned.";

  const after = await takeSnapshot(root);
  const outputs = listWrittenSince(after, startedAt);
  const typed = describeCommand(root, command);
  const pass = { command: typed, tree: tree ?? after, outputs, startedAt, durationMs, isClaimed: false };
  const change = await findChange(root, first, pass);
  if (!("verdict" in change) && (await startControl(root, change, pass, cases))) {
    tell([
      `It passes now. The change to ${listPaths(change.hunks)} is being tried in a scratch copy, and only what is needed will be stored.`,
      "  A later run says which files that was. `dejabug memory retract` takes a fix back.",
    ]);
    await Promise.all([rememberPass(root, pass, cases), closeCases(root, run, cases)]);
    return undefined;
  }

  const ruling = "verdict" in change ? change : await judgeByConnection(root, change, pass);
  const { proofs, unlearned } = toFinding(ruling);
  if (proofs.length > 0) await store(watched, [...proofs, ...(await judgeEarlier(root, cases.slice(1), pass))]);
  // With a grant, `debug_verify` can still show what could not be told here.
  await rememberPass(root, pass, cases);
  if (!("staysOpen" in ruling)) await closeCases(root, run, cases);
  return proofs.length > 0 ? undefined : `It passes now, and no fix was learned. ${unlearned}`;
}

/** False when neither the command that passed nor the one that failed may be run again. */
async function startControl(root: Root, fix: CandidateFix, pass: Pass, cases: Case[]): Promise<boolean> {
  if (fix.unlearned) return false;
  const grants = await Grants.from(root, {});
  for (const command of [pass.command, describeCommand(root, fix.failure.command)]) {
    if (!(await findRepeatable(root, grants, command, pass))) continue;
    const work = { command, pass, cases, recipient: await findRecipient(root) };
    const saved = await toResult(() => openWorkFolder().write(nameForNow(root), work));
    if (saved.ok) startExperiments(root);
    return saved.ok;
  }
  return false;
}

async function judgeEarlier(root: Root, cases: Case[], pass: Pass): Promise<SavedProof[]> {
  const proofs: SavedProof[] = [];
  for (const ended of cases) {
    const change = await findChange(root, ended, pass);
    if (!("verdict" in change)) proofs.push(...toFinding(await judgeByConnection(root, change, pass)).proofs);
  }
  return proofs;
}

async function store({ root, ask, tell }: WatchedRun, proofs: SavedProof[]): Promise<void> {
  const queue = new ProofQueue(root);
  const warning = await queue.add(proofs, await findRecipient(root));
  const sent = await toResult(() => ask((memory) => queue.drain(memory.account, tell)));
  if (sent.ok) return;
  const files = [...new Set(proofs.flatMap(({ diff }) => listPatchedFiles(diff)))].join(", ");
  const kept = `The fix, a change to ${files}, is kept and will be sent at the next contact.`;
  tell([`Memory is out of reach. ${sent.error.message}`, warning ?? kept]);
}

async function findRecipient({ path, repository }: Root): Promise<Recipient | undefined> {
  return toRecipient(await withinDeadline(loadAccount([path, repository]).catch(ignoreFailure), ACCOUNT_MS));
}

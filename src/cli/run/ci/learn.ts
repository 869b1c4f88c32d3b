import type { RecordedRun } from "../../../client/memory.ts";
import { nameCommits } from "../../../core/ci/fix-origin.ts";
import { type CiProof, type CiRun, MAX_FIX_COMMITS } from "../../../core/ci/report.ts";
import { recognise } from "../../../core/errors/recognise.ts";
import { Failure, getErrorMessage, toResult } from "../../../core/failure.ts";
import { listPatchedFiles } from "../../../core/fixes/diff.ts";
import { MAX_PROOFS } from "../../../core/protocol/proof.ts";
import { isLockfile, isSetting, joinChangedLines } from "../../../relay/connected/settings.ts";
import { describeCommand } from "../../../relay/grants/grants.ts";
import { COMPARED_FILES, type Comparison, compare, listDifferences } from "../../../relay/proof/compare.ts";
import { asText, findHunks } from "../../../relay/proof/hunks.ts";
import { judgeByConnection, ruleOutHunks, ruleOutTestEdits, toFinding } from "../../../relay/proof/judge.ts";
import { describeLearned } from "../../../relay/proof/queue.ts";
import type { Snapshot } from "../../../relay/proof/snapshot.ts";
import type { Root } from "../../../relay/root.ts";
import type { Command } from "../../../relay/run/command.ts";
import { createImpatientAsk } from "../ask-memory.ts";
import type { DescribedRun } from "./describe-run.ts";
import { CommitStore, type TestedCommit } from "./learn-range.ts";
import { CI_PATIENCE } from "./report.ts";

// Learns the change between a run in CI that failed and the run that ended its errors.

/** After this long, no further error is begun. */
const LEARNING_MS = 15_000;
const REASONS_SHOWN = 3;
const FLAKY = "The error has come and gone with no change, so this pass may be chance.";
/** A line with a version in it, other than the project's own. */
const NAMES_VERSION = /^(?!["<]?version\b).*\d\.\d/m;

type Ended = RecordedRun["ended"][number];

interface PassedRun extends DescribedRun {
  root: Root;
  command: Command;
}

/** Gives what the log should say. It never throws, since the run itself is recorded already. */
export async function learnFromRun(passed: PassedRun, ended: Ended[]): Promise<string[]> {
  try {
    const findings = await judgeErrors(passed, ended);
    const proofs = findings.filter((finding) => typeof finding !== "string");
    const reasons = [...new Set(findings.filter((finding) => typeof finding === "string"))].slice(0, REASONS_SHOWN);
    return [...(await store(passed, proofs)), ...reasons.map(describeUnlearned)];
  } catch (error) {
    return [describeUnlearned(getErrorMessage(error))];
  }
}

function describeUnlearned(reason: string): string {
  return `An earlier failure has ended, and no fix was learned. ${reason}`;
}

/** For each error, its fix or why it has none. */
async function judgeErrors(passed: PassedRun, ended: Ended[]): Promise<(CiProof | string)[]> {
  const steady = ended.filter(({ isFlaky }) => !isFlaky).slice(0, MAX_PROOFS);
  const findings: (CiProof | string)[] = ended.some(({ isFlaky }) => isFlaky) ? [FLAKY] : [];
  if (steady.length === 0) return findings;
  const deadline = Date.now() + LEARNING_MS;
  await CommitStore.use(passed.root.path, async (commits) => {
    const changes = new Map<string, Promise<Comparison>>();
    for (const error of steady) {
      const red = error.lastFailure;
      const judged = await toResult(async () => {
        if (Date.now() > deadline) throw new Failure("timeout", "The time for learning ran out.");
        const change = changes.get(red.commit) ?? readChange(commits, red, passed.run);
        changes.set(red.commit, change);
        return judgeError(passed, commits, await change, error);
      });
      findings.push(judged.ok ? judged.value : judged.error.message);
    }
  });
  return findings;
}

async function readChange(commits: CommitStore, red: TestedCommit, run: CiRun): Promise<Comparison> {
  await commits.loadRange(red, run, run.isDefault);
  const [before, after] = [toSnapshot(red), toSnapshot(run)];
  if ((await listDifferences(commits.root, before, after)).length > COMPARED_FILES)
    throw new Failure("too_large", "The change is too large to be one fix.");
  return compare(commits.root, before, after, []);
}

async function judgeError(
  { root, command, run }: PassedRun,
  commits: CommitStore,
  change: Comparison,
  { text, lastFailure: red }: Ended,
): Promise<CiProof | string> {
  if (!text) return "The failure printed nothing to know it again by.";
  const [error] = recognise(text).errors;
  const hunks = findHunks(change.files, error);
  // A runner's settings can leave out the failing test without naming it.
  const excluding = hunks.filter(({ kind, file }) => kind === "silencing" && isSetting(file.path));
  const rejection = excluding.length > 0 ? ruleOutTestEdits(excluding) : ruleOutHunks(hunks, change.unread);
  if (rejection) return rejection.reason;

  const failure = { command, text, latest: toSnapshot(red), outputs: [], at: red.at };
  const timing = { startedAt: Date.now(), durationMs: 0 };
  const pass = {
    command: describeCommand(root, command),
    tree: toSnapshot(run),
    outputs: [],
    isClaimed: false,
    ...timing,
  };
  const ruling = await judgeByConnection(
    root,
    { ...change, failure, errors: [error], hunks, unlearned: undefined },
    pass,
  );
  const { proofs, unlearned = "" } = toFinding(ruling);
  const [proof] = proofs;
  if (!proof) return unlearned;

  const stored = listPatchedFiles(proof.diff);
  const updates = listDependencyUpdates(change);
  if (updates.length > 0 && !updates.some((path) => stored.includes(path)))
    return `Dependencies that the error does not name have changed too (${updates[0]}), and may be what ended it.`;
  const kept = hunks.filter(({ kind, file }) => kind === "code" && stored.includes(file.path));
  const makers = await commits.findCommits(red, run, kept);
  if (!makers?.length) return "Code that the error depends on was changed outside this branch too.";
  if (makers.length > MAX_FIX_COMMITS) return `The change took ${makers.length} commits, so it is not one fix.`;
  return { ...proof, commits: makers };
}

function listDependencyUpdates({ files, unread }: Comparison): string[] {
  const listing = files.filter(({ path }) => isLockfile(path) || isSetting(path));
  const updated = listing.filter((file) => NAMES_VERSION.test(joinChangedLines(asText(file))));
  return [...updated.map(({ path }) => path), ...unread.filter(isLockfile)];
}

function toSnapshot({ commit }: TestedCommit): Snapshot {
  return { commit, files: [] };
}

async function store({ root, run, repository }: PassedRun, proofs: CiProof[]): Promise<string[]> {
  if (proofs.length === 0) return [];
  const ask = createImpatientAsk(root, CI_PATIENCE, async () => repository);
  const learned = await ask((memory) => memory.learnFromRun(run, proofs));
  const line = { branch: run.branch, pull_request: run.pullRequest, on_default_branch: run.isDefault };
  return [...new Set(proofs.map(({ diff }) => diff))].flatMap((change) => {
    const same = proofs.filter(({ diff }) => diff === change);
    const fixes = learned.fixes.filter(({ proof }) => same.some(({ id }) => id === proof));
    const [first] = same;
    if (!first || fixes.length === 0)
      return describeUnlearned("Memory has no room for it, or the error was forgotten, or the fix retracted.");
    return [
      ...describeLearned({ ...learned, fixes }, first),
      `  The fix is in ${nameCommits({ ...line, commits: first.commits })}.`,
    ];
  });
}

import type { EndedError, WatchedError } from "../../../../durable-objects/memory/ci-writer.ts";
import type { CiPass } from "../../../core/ci/passes.ts";
import { CI_LIMITS, type CiOutcome, type CiRun } from "../../../core/ci/report.ts";
import { quote } from "../../../core/debug/quote.ts";
import { recognise } from "../../../core/errors/recognise.ts";
import { ignoreLimit } from "../../../core/limits.ts";
import { toErrorKey } from "../../../core/memory/error-key.ts";
import { listFailures } from "../../../core/memory/failures.ts";
import { listHandedFixes } from "../../../core/memory/handovers.ts";
import { buildQuery, EMPTY_MEMORY, type Lookup, lookUp } from "../../../core/memory/lookup.ts";
import type { Repository } from "../../../core/projects/project.ts";
import type { ProjectFiles } from "../../../core/protocol/proof.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { chooseProject, createActor, ensureProject } from "../choose-project.ts";
import { countHandover } from "../memory/handovers.ts";
import type { ErrorLookup } from "../memory/look-up.ts";

/** How many of a run's texts are looked up for its log and its summary. */
const TEXTS_LOOKED_UP = 10;

export interface CiReport {
  repository: Repository;
  run: CiRun;
  outcome: CiOutcome;
  files?: ProjectFiles | undefined;
}

interface RecordedRun {
  /** Of the first failures: what memory held before this run, and the history with it. */
  lookups: ErrorLookup[];
  ended: EndedError[];
  /** Why the run, or a part of it, was not stored. */
  note: string | undefined;
}

const READ_ONLY = "This run was not recorded: the key lacks the memory:write scope.";
const AT_LIMIT = "The workspace is at a limit, so new failures were not recorded.";

/** The earlier failures that a run may end, for its reports to be searched for. It changes nothing. */
export async function listWatchedErrors(
  caller: Caller,
  repository: Repository,
  run: CiRun,
  withTexts: boolean,
): Promise<WatchedError[]> {
  const { id } = (await chooseProject(caller, { repository })).project;
  return id ? tenantFor(caller).memory(id, (memory) => memory.listWatched(run, withTexts)) : [];
}

/** Looks up a run's failures and records the run. It is safe to repeat. */
export async function recordCiRun(caller: Caller, { repository, run, outcome, files }: CiReport): Promise<RecordedRun> {
  const read = outcome.failures.map(({ text, wasRetried = false }) => ({ recognition: recognise(text), wasRetried }));
  const failures = read
    .flatMap(({ recognition, wasRetried }) =>
      listFailures(recognition, files)
        // The report of one test is one failure, whatever else it quotes.
        .slice(0, outcome.testCount === undefined ? undefined : 1)
        .map((failure) => ({ failure, wasRetried })),
    )
    .slice(0, CI_LIMITS.failures);
  const shown = read.slice(0, TEXTS_LOOKED_UP).map(({ recognition }) => recognition);
  const queries = shown.map(({ errors }) => buildQuery(errors));

  const found = await chooseProject(caller, { repository });
  const mayWrite = caller.scopes.includes("memory:write");
  const project = (mayWrite && (await ensureProject(caller, found).catch(ignoreLimit))) || found.project;
  const choice = { ...found, project };
  const pair = (memories: Lookup[]): ErrorLookup[] =>
    shown.flatMap((recognition, at) => (memories[at] ? { memory: memories[at], choice, recognition } : []));
  const refusal = mayWrite ? AT_LIMIT : READ_ONLY;
  if (!project.id) {
    const memories = queries.map((query) => lookUp(query, EMPTY_MEMORY, caller.receivedAt));
    return { lookups: pair(memories), ended: [], note: refusal };
  }

  const tenant = tenantFor(caller);
  const reserve = (): Promise<boolean> => tenant.reserveStorage([run, ...failures]).then(() => true);
  const hasRoom = mayWrite && ((await reserve().catch(ignoreLimit)) ?? false);
  const report = { actor: createActor(caller, project.id), run, outcome: { ...outcome, failures }, hasRoom };
  const stored = await tenant.memory(project.id, (memory) => memory.recordRun(queries, mayWrite ? report : undefined));
  const handed = queries.flatMap((query, at) => (stored.lookups[at] ? listHandedFixes(query, stored.lookups[at]) : []));
  countHandover(caller, project.id, handed);
  return { lookups: pair(stored.lookups), ended: stored.ended, note: hasRoom ? undefined : refusal };
}

/** The commits at which CI last saw this command pass, or the test of the failure in `text`. It changes nothing. */
export async function listCiPasses(
  caller: Caller,
  projectId: string | undefined,
  { command, text }: { command?: string | undefined; text?: string | undefined },
): Promise<CiPass[]> {
  if (!projectId || !caller.scopes.includes("memory:read")) return [];
  const error = text ? toErrorKey(recognise(text).errors[0]) : undefined;
  const stored = command && quote(command, CI_LIMITS.commandChars);
  return tenantFor(caller).memory(projectId, (memory) => memory.listPasses(stored, error));
}

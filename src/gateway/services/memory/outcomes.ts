import type { Learned } from "../../../../durable-objects/memory/outcome-writer.ts";
import { unwrap } from "../../../core/failure.ts";
import type { Conclusion, Report } from "../../../core/memory/events.ts";
import { readObservations } from "../../../core/memory/observation.ts";
import type { MemoryState } from "../../../core/memory/record.ts";
import type { ProjectRef, Repository } from "../../../core/projects/project.ts";
import type { CapturedError } from "../../../core/protocol/capture.ts";
import type { Proof } from "../../../core/protocol/proof.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { chooseProject, createActor, ensureProject, listConnections } from "../choose-project.ts";
import { tryAskRelay } from "../relays/ask.ts";
import { findLogProject, unknownLog } from "./look-up.ts";

/** A page's path is one user's captured text, and memory is the whole workspace's. */
const UNNAMED_PAGE = "a page";

export interface ReportedOutcome {
  project: ProjectRef;
  signature: string;
  state: MemoryState;
  /** Absent when the report repeats an earlier one, or comes after the log was settled. */
  lesson: Conclusion | undefined;
  /** The fix that held is stored behind another, which has stronger evidence. */
  isOutranked?: boolean | undefined;
  /** A live page stopped having the error, which strengthened the fix. */
  wasWatched: boolean;
}

/** Stores what the caller says became of a `debug_error` answer. */
export async function recordOutcome(caller: Caller, logId: string, report: Report): Promise<ReportedOutcome> {
  const project = await findLogProject(caller, logId);
  const actor = createActor(caller, project.id);
  const receipt = unwrap(
    await tenantFor(caller).write(project.id, report, (memory) => memory.report(actor, logId, report)),
  );
  if (!receipt) throw unknownLog();
  const wasWatched = receipt.lesson?.held ? await checkLivePages(caller, project.id) : false;
  return { ...receipt, project, wasWatched };
}

export interface StoredProofs {
  /** The fix of the error in question. Undefined when that error was forgotten since, or the fix retracted. */
  first: Learned | undefined;
  /** Every fix that lookups will offer. */
  offered: Learned[];
}

/** Stores the fixes that a relay or a command line saw work. `logId` names the `debug_error` call that they settle. */
export async function storeProofs(
  caller: Caller,
  projectId: string,
  proofs: Proof[],
  logId?: string,
): Promise<StoredProofs> {
  const [actor, observations] = [createActor(caller, projectId), readObservations(proofs)];
  const all: (Learned | undefined)[] = await tenantFor(caller).write(projectId, observations, (memory) =>
    memory.observe(actor, observations, logId),
  );
  return { first: all[0], offered: selectOffered(all) };
}

export function selectOffered(stored: (Learned | undefined)[]): Learned[] {
  return stored.flatMap((each) => (each && each.state !== "anti_pattern" ? each : []));
}

/** The same for a command line, whose repository gets a project if it has none. */
export async function storeRepositoryProofs(
  caller: Caller,
  repository: Repository,
  proofs: Proof[],
): Promise<StoredProofs & { project: ProjectRef }> {
  const project = await ensureProject(caller, await chooseProject(caller, { repository }));
  return { ...(await storeProofs(caller, project.id, proofs)), project };
}

/** Tells memory of the errors that a live page saw stop. True if that strengthened a fix. */
export async function noteStoppedErrors(caller: Caller, projectId: string, errors: CapturedError[]): Promise<boolean> {
  const stopped = errors.filter((error) => error.stopped);
  const watches = stopped.map(({ signature, lastAt }) => ({ signature, page: UNNAMED_PAGE, lastAt }));
  if (watches.length === 0 || !caller.scopes.includes("memory:write")) return false;
  return tenantFor(caller).memory(projectId, (memory) => memory.watch(createActor(caller, projectId), watches));
}

/** For a fix that has just been reported: asks the caller's dev servers in that project which errors have stopped. */
export async function checkLivePages(caller: Caller, projectId: string): Promise<boolean> {
  if (!caller.scopes.includes("relay")) return false;
  const { checkouts } = await listConnections(caller);
  const servers = checkouts.flatMap(({ project, servers }) => (project.id === projectId ? servers : []));
  const statuses = await Promise.all(servers.map((relayId) => tryAskRelay(caller, relayId, "capture_status", {})));
  const errors = statuses.flatMap((status) => status?.errors ?? []);
  return noteStoppedErrors(caller, projectId, errors);
}

import { findStoredFixes } from "../../../analysis/stored-fix.ts";
import { type Recognition, recognise } from "../../../core/errors/recognise.ts";
import { isCurrent } from "../../../core/errors/signature/sign.ts";
import { Failure } from "../../../core/failure.ts";
import { parseLogProjectId } from "../../../core/ids.ts";
import { ignoreLimit } from "../../../core/limits.ts";
import type { ErrorKey } from "../../../core/memory/error-key.ts";
import type { Sighted } from "../../../core/memory/events.ts";
import { listFailures } from "../../../core/memory/failures.ts";
import { type FoundFix, fitToCheckout, listPatches } from "../../../core/memory/fit.ts";
import { buildQuery, EMPTY_MEMORY, type Lookup, lookUp, type Query } from "../../../core/memory/lookup.ts";
import type { Recollection } from "../../../core/memory/recollection.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import type { ProjectFiles } from "../../../core/protocol/proof.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { chooseProject, createActor, ensureProject, type ProjectChoice, type ProjectHints } from "../choose-project.ts";
import { askRelay } from "../relays/ask.ts";

/** Time for a relay that is awake to read a few files, and no more. */
const FIND_FIX_MS = 750;

export interface ErrorLookup {
  memory: Lookup;
  choice: ProjectChoice;
  recognition: Recognition;
}

/** What memory holds on the error in a text. It changes no memory. A fix counts as handed over, if `isCounted`. */
export async function lookUpError(
  caller: Caller,
  text: string,
  hints: ProjectHints,
  isCounted = true,
): Promise<ErrorLookup> {
  const recognition = recognise(text);
  const mentioned = recognition.errors[0].locations.map(({ file }) => file);
  const choice = await chooseProject(caller, { ...hints, mentioned }, { mayBeStale: true });
  // A command line compares the fixes with its own files, and needs every diff whole for that.
  const read = hints.repository ? readMemory : lookUpInProject;
  return { memory: await read(caller, choice, buildQuery(recognition.errors), isCounted), choice, recognition };
}

/** What memory holds, with the fix that fits the caller's checkout first. */
export async function lookUpInProject(
  caller: Caller,
  choice: ProjectChoice,
  query: Query,
  isCounted = false,
): Promise<Lookup> {
  const memory = await readMemory(caller, choice, query, isCounted);
  const relayId = caller.scopes.includes("relay") ? choice.checkout?.relayId : undefined;
  const found = await findStoredFixes(memory, relayId, (...ask) => askRelay(caller, ...ask), FIND_FIX_MS);
  return fitToCheckout(memory, found);
}

interface FailedRun extends Pick<Sighted, "witness"> {
  command: string;
  files?: ProjectFiles | undefined;
  /** Which of the stored diffs the checkout has. Undefined until the caller has seen them and looked. */
  foundFixes?: FoundFix[] | undefined;
}

/**
 * Records a failed run whose error has just been looked up, and gives the error's state afterwards. Whether the failure
 * counts against a stored diff depends on whether the checkout has that diff. So until the caller has said, nothing
 * is recorded, and it is asked to send the run again.
 */
export async function recordFailedRun(
  caller: Caller,
  { memory, choice, recognition }: ErrorLookup,
  { command, witness, files, foundFixes }: FailedRun,
): Promise<{ stateNow?: string; needsFoundFixes?: true }> {
  // A key that may only read still gets its lookup.
  if (!caller.scopes.includes("memory:write")) return {};
  // Only a key that may run a relay is believed about what a checkout holds.
  const found = caller.scopes.includes("relay") ? foundFixes : [];
  if (!found && listPatches(memory).length > 0) return { needsFoundFixes: true };

  // At a limit, the caller still gets its lookup.
  const id = (await ensureProject(caller, choice).catch(ignoreLimit))?.id;
  if (!id) return {};
  const run = { failures: listFailures(recognition, files), reproCommand: command, witness };
  const [tenant, actor] = [tenantFor(caller), createActor(caller, id)];
  const once = { mayRetry: false };
  const after: Recollection | undefined = await tenant
    .write(id, run.failures, (stub) => stub.sightRun(actor, run, found ?? []), once)
    .catch(ignoreLimit);
  return after ? { stateNow: fitToCheckout(after, found ?? []).state } : {};
}

async function readMemory(
  caller: Caller,
  { project }: ProjectChoice,
  query: Query,
  isCounted: boolean,
): Promise<Lookup> {
  if (!project.id) return lookUp(query, EMPTY_MEMORY, caller.receivedAt);
  const recipient = isCounted ? createActor(caller, project.id) : undefined;
  return tenantFor(caller).memory(project.id, (stub) => stub.lookup(query, recipient));
}

/** The project that a log's id leads to. Another workspace's looks like a missing one. */
export async function findLogProject(caller: Caller, logId: string): Promise<ProjectRef> {
  const projectId = parseLogProjectId(logId);
  const [project] = projectId ? await tenantFor(caller).gate((gate) => gate.findProjects(projectId)) : [];
  if (!project) throw unknownLog();
  return project;
}

/** The error that a `debug_error` answer was about. */
export async function findLogError(caller: Caller, logId: string): Promise<ErrorKey & { projectId: string }> {
  const { id: projectId } = await findLogProject(caller, logId);
  const error = await tenantFor(caller).memory(projectId, (memory) => memory.findLogError(logId));
  if (!error) throw unknownLog();
  return { projectId, ...error };
}

/** What an error is stored under now. A URL or a session's id may hold an earlier release's signature. */
export async function findSignature(caller: Caller, projectId: string | undefined, signature: string): Promise<string> {
  if (!projectId || isCurrent(signature)) return signature;
  return (await tenantFor(caller).memory(projectId, (memory) => memory.findKey(signature))).signature;
}

export function unknownLog(): Failure {
  const message = "No debug log here has that debugLogId. Pass the debug_log_id of a debug_error answer, unchanged.";
  return new Failure("not_found", message);
}

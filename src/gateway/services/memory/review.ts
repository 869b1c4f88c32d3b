import type { ErrorDetails } from "../../../../durable-objects/memory/memory-store.ts";
import type { ChangedError, Withdrawal } from "../../../../durable-objects/memory/withdrawals.ts";
import { unwrap } from "../../../core/failure.ts";
import { isProjectId } from "../../../core/ids.ts";
import type { StoredSession } from "../../../core/journal/rows.ts";
import type { ErrorKey } from "../../../core/memory/error-key.ts";
import { noSuchError, type Review } from "../../../core/memory/outcomes.ts";
import { type ShownRetractedFix, showRetractedFixes } from "../../../core/memory/recollection.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { Signature } from "../../../core/transfer/backup.ts";
import { recordAudit } from "../../../db/audit.ts";
import { readLatestSessions } from "../../../db/journal/sessions.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { createActor } from "../choose-project.ts";
import { findSignature } from "./look-up.ts";

export type { ErrorDetails };

const AUDIT_ACTIONS = { retracted: "fix_retracted", restored: "fix_restored", forgotten: "error_forgotten" } as const;

/** One error of one project. Memory may not hold it. */
export interface ErrorRef {
  project: ProjectRef;
  signature: string;
}

/** The error that a page's URL names. */
export async function resolveError(caller: Caller, projectId: string, signature: string): Promise<ErrorRef> {
  const isWellFormed = isProjectId(projectId) && Signature.safeParse(signature).success;
  const [project] = isWellFormed ? await tenantFor(caller).gate((gate) => gate.findProjects(projectId)) : [];
  if (!project) throw noSuchError();
  return { project, signature: await findSignature(caller, project.id, signature) };
}

/** All that memory holds on an error. */
export async function readError(caller: Caller, { project, signature }: ErrorRef): Promise<ErrorDetails> {
  const details = await tenantFor(caller).memory(project.id, (memory) => memory.readDetails(signature));
  if (!details) throw noSuchError();
  return details;
}

/** The journal's latest sessions about an error. */
export function listErrorSessions(caller: Caller, error: ErrorRef, limit: number): Promise<StoredSession[]> {
  return readLatestSessions(journalFor(caller), { projectId: error.project.id, signature: error.signature }, limit);
}

/** Stores a person's correction of a fix, or verdict on it. False when memory says so already. */
export async function reviewFix(caller: Caller, { project, signature }: ErrorRef, review: Review): Promise<boolean> {
  const actor = createActor(caller, project.id);
  return unwrap(await tenantFor(caller).write(project.id, review, (memory) => memory.review(actor, signature, review)));
}

/**
 * Retracts or restores an error's fix, or forgets the error, with a line in the audit trail. Undefined when there is no
 * such fix or error.
 */
export async function changeError(
  caller: Caller,
  projectId: string | undefined,
  error: ErrorKey,
  type: Withdrawal | "restored",
  fixAt?: number,
): Promise<ChangedError | undefined> {
  if (!projectId) return undefined;
  const { env, workspace, user } = caller;
  const [actor, tenant] = [createActor(caller, projectId), tenantFor(caller)];
  const changed: ChangedError | undefined =
    type === "restored"
      ? unwrap(await tenant.write(projectId, error, (memory) => memory.restoreFix(actor, error, fixAt)))
      : await tenant.memory(projectId, (memory) => memory.withdraw(actor, error, type, fixAt));
  if (!changed) return undefined;
  const entry = { action: AUDIT_ACTIONS[type], subject: projectId, detail: changed.signature };
  // The event is the record. With Postgres down, a missing line in the trail must not report the change as undone.
  await recordAudit(env, { ...entry, workspaceId: workspace.id, actor: user.email }).catch(() => {});
  return changed;
}

/** Whole, where a lookup gives only the start of each. */
export async function readRetractedFixes(
  caller: Caller,
  projectId: string,
  signature: string,
): Promise<ShownRetractedFix[]> {
  const details = await tenantFor(caller).memory(projectId, (memory) => memory.readDetails(signature));
  return showRetractedFixes(details?.record);
}

/** Delivers a project's latest changes to Postgres, which the dashboard's lists are read from. */
export async function flushChanges(caller: Caller, projectId: string): Promise<void> {
  unwrap(await tenantFor(caller).memory(projectId, (memory) => memory.flush()));
}

import type { Tenant } from "../../../../../durable-objects/tenant.ts";
import { isCurrent } from "../../../../core/errors/signature/sign.ts";
import { Failure } from "../../../../core/failure.ts";
import { projectOfLog } from "../../../../core/ids.ts";
import type { ErrorKey } from "../../../../core/memory/error-key.ts";
import type { ProjectRef } from "../../../../core/projects/project.ts";
import type { CallContext } from "../tool.ts";

/** The project that a log's id leads to. Another workspace's looks like a missing one. */
export async function findProjectOfLog(logId: string, { tenant }: CallContext): Promise<ProjectRef> {
  const projectId = projectOfLog(logId);
  const [project] = projectId ? await tenant.gate((gate) => gate.findProjects(projectId)) : [];
  if (!project) throw unknownLog();
  return project;
}

export async function errorOfLog(logId: string, context: CallContext): Promise<ErrorKey & { projectId: string }> {
  const { id: projectId } = await findProjectOfLog(logId, context);
  const error = await context.tenant.memory(projectId, (memory) => memory.errorOfLog(logId));
  if (!error) throw unknownLog();
  return { projectId, ...error };
}

/** What an error is stored under now. An address or a session's id may hold an earlier release's signature. */
export async function findSignature(tenant: Tenant, projectId: string | undefined, signature: string): Promise<string> {
  if (!projectId || isCurrent(signature)) return signature;
  return (await tenant.memory(projectId, (memory) => memory.keyOf(signature))).signature;
}

export function unknownLog(): Failure {
  return new Failure(
    "not_found",
    "No debug log here has that debugLogId. Pass the debug_log_id of a debug_error answer, unchanged.",
  );
}

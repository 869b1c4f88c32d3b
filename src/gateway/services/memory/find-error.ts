import { isCurrent } from "../../../core/errors/signature/sign.ts";
import { Failure } from "../../../core/failure.ts";
import { parseLogProjectId } from "../../../core/ids.ts";
import type { ErrorKey } from "../../../core/memory/error-key.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { type Caller, tenantFor } from "../caller.ts";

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
  return new Failure(
    "not_found",
    "No debug log here has that debugLogId. Pass the debug_log_id of a debug_error answer, unchanged.",
  );
}

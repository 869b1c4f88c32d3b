import { Failure } from "../../../core/failure.ts";
import { projectOfLog } from "../../../core/ids.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import type { CallContext } from "../../mcp/tool.ts";

/** The project that a log's id leads to. Another workspace's looks like a missing one. */
export async function findProjectOfLog(logId: string, { tenant }: CallContext): Promise<ProjectRef> {
  const projectId = projectOfLog(logId);
  const [project] = projectId ? await tenant.gate((gate) => gate.findProjects(projectId)) : [];
  if (!project) throw unknownLog();
  return project;
}

export async function errorOfLog(
  logId: string,
  context: CallContext,
): Promise<{ projectId: string; signature: string }> {
  const { id: projectId } = await findProjectOfLog(logId, context);
  const signature = await context.tenant.memory(projectId, (memory) => memory.signatureOfLog(logId));
  if (!signature) throw unknownLog();
  return { projectId, signature };
}

export function unknownLog(): Failure {
  return new Failure(
    "not_found",
    "No debug log here has that debugLogId. Pass the debug_log_id of a debug_error answer, unchanged.",
  );
}

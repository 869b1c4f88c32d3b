import type { Principal } from "../../../../core/principal.ts";
import { errorPath, workspacePath } from "../paths.ts";

/** An error's page, for an answer that is read outside the dashboard. */
export function errorUrl(
  { origin, principal }: { origin: string; principal: Principal },
  projectId: string,
  signature: string,
): string {
  return origin + workspacePath(principal.workspace.name, errorPath(projectId, signature));
}

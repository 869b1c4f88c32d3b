import type { CapturedError } from "../../../core/protocol/capture.ts";
import type { CallContext } from "../../mcp/tools/tool.ts";
import { glance } from "./relays.ts";

/** A page's path is one user's captured text, and memory is the whole workspace's. */
const UNNAMED_PAGE = "a page";

/** Tells memory of the errors that a live page saw stop. True if that strengthened a fix. */
export async function noteStopped(
  { tenant, principal }: CallContext,
  projectId: string,
  errors: CapturedError[],
): Promise<boolean> {
  const watches = errors.flatMap(({ signature, stopped, lastAt }) =>
    stopped ? { signature, page: UNNAMED_PAGE, lastAt } : [],
  );
  if (watches.length === 0 || !principal.scopes.includes("memory:write")) return false;
  const actor = { workspaceId: principal.workspace.id, projectId, by: principal.user };
  return tenant.memory(projectId, (memory) => memory.watch(actor, watches));
}

/** For a fix that has just been reported: asks the caller's dev servers in that project. */
export async function askLivePages(context: CallContext, projectId: string): Promise<boolean> {
  const { tenant, principal, through } = context;
  if (!principal.scopes.includes("relay")) return false;
  const { checkouts } = await tenant.hub(principal.user.id, (hub) => hub.connections(through?.bridge));
  const servers = checkouts.flatMap(({ project, servers }) => (project.id === projectId ? servers : []));
  const statuses = await Promise.all(servers.map((relayId) => glance(context, relayId, "capture_status", {})));
  return noteStopped(
    context,
    projectId,
    statuses.flatMap((status) => status?.errors ?? []),
  );
}

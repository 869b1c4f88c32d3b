import type { Workspace } from "../../core/principal.ts";

// The addresses of the dashboard's pages. Tools and the API link to them too.

type InWorkspace = { workspace: Workspace };
type Query = Record<string, string | number | undefined>;

/** A page of a workspace. Empty values are left out of the query. */
export function workspacePath(workspace: string, path = "", query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return `/w/${workspace}${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

/** A page of the caller's workspace. */
export function pathTo({ workspace }: InWorkspace, path = "", query: Query = {}): string {
  return workspacePath(workspace.name, path, query);
}

export function errorPath(projectId: string, signature: string): string {
  return `/errors/${encodeURIComponent(projectId)}/${encodeURIComponent(signature)}`;
}

export function logPath(id: string): string {
  return `/logs/${encodeURIComponent(id)}`;
}

export function sessionPath(id: string): string {
  return `/sessions/${encodeURIComponent(id)}`;
}

/** An error's page, for an answer that is read outside the dashboard. */
export function errorUrl(caller: InWorkspace & { origin: string }, projectId: string, signature: string): string {
  return caller.origin + pathTo(caller, errorPath(projectId, signature));
}

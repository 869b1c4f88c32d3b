import type { Member } from "./member.tsx";

type Query = Record<string, string | number | undefined>;

/** A page of a workspace. Empty values are left out of the query. */
export function workspacePath(workspace: string, path = "", query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return `/w/${workspace}${path}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

export function pathTo({ place }: Member, path = "", query: Query = {}): string {
  return workspacePath(place.name, path, query);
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

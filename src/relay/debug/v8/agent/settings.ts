import { sep } from "node:path";
import { fileURLToPath } from "node:url";

/** What the relay tells the agent that it puts into each Node process. */
export interface AgentSettings {
  /** A Unix socket in a private folder, or a named pipe. */
  socket: string;
  /** The project's root, in each of its spellings. */
  roots: string[];
}

/** The file that a script's URL names, if it names one. */
export function fileOf(url: string): string | undefined {
  try {
    return url.startsWith("file:") ? fileURLToPath(url) : undefined;
  } catch {
    return undefined;
  }
}

/** Whether a script waits for the relay before it runs. Both sides ask this, and must agree. */
export function isGated(url: string, roots: string[]): boolean {
  if (/^webpack[\w-]*:/.test(url)) return !url.includes("node_modules");
  const file = fileOf(url) ?? url;
  const root = roots.find((folder) => file.startsWith(folder + sep));
  return root !== undefined && !file.includes(`${sep}node_modules${sep}`, root.length);
}

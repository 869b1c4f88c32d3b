import { sep } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

/** What the relay tells the agent that it puts into each Node process. */
export interface AgentSettings {
  /** A Unix socket in a private folder, or a named pipe. */
  socket: string;
  /** The project's root, in each of its spellings. */
  roots: string[];
}

const PACKAGE_MANAGER = /[\\/](?:npm|npx|npm-cli|npx-cli|npm-prefix|yarn|pnpm|pnpx|corepack)(?:\.[cm]?js)?$/;

/** The file that a script's URL names, if it names one. */
export function urlToFile(url: string): string | undefined {
  try {
    return url.startsWith("file:") ? fileURLToPath(url) : undefined;
  } catch {
    return undefined;
  }
}

/** Whether a script waits for the relay before it runs. Both sides ask this, and must agree. */
export function isHeldScript(url: string, roots: string[]): boolean {
  if (/^webpack[\w-]*:/.test(url)) return !url.includes("node_modules");
  const file = urlToFile(url) ?? url;
  const root = roots.find((folder) => file.startsWith(folder + sep));
  return root !== undefined && !file.includes(`${sep}node_modules${sep}`, root.length);
}

/** A function that V8 adds to a thread's globals at the relay's request. The agent calls it with each `TestEvent`. */
export const TEST_EVENT = "__dejabugTest";
/** The key of the symbol under which the relay finds the agent's answers about tests. */
export const TEST_CONTROL = "dejabug.tests";

export interface TestEvent {
  /** Counts the tests of one thread. */
  id: number;
  name: string;
  status: "running" | "passed" | "failed" | "skipped";
  failure?: { type: string; message: string } | undefined;
}

/** These run none of the project's code, and the inspector crashes the parent of `node --test` on Node 20. */
export function isLauncherProcess(): boolean {
  const flags = process.execArgv.join(" ");
  const isTestParent = /(?:^| )--test(?: |$)/.test(flags) && !/isolation[= ]none/.test(flags);
  return (isTestParent && !process.env.NODE_TEST_CONTEXT) || PACKAGE_MANAGER.test(process.argv[1] ?? "");
}

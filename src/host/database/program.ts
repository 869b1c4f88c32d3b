import { join } from "node:path";
import type { Program } from "../process/child.ts";
import { BRIDGE_HOST, SETTINGS_VARIABLE, type Settings } from "./settings.ts";

export interface DatabaseBindings {
  DATABASE_URL: string;
  DATABASE_HTTP_ENDPOINT?: string;
}

export function databaseProgram(packageRoot: string, settings: Settings): Program {
  return {
    name: "The database",
    file: process.execPath,
    args: [join(packageRoot, "dist", "database-process.js")],
    env: { [SETTINGS_VARIABLE]: JSON.stringify(settings) },
    // Not a signal: on Windows every signal kills, and the next start would have to recover.
    askToStop: (child) => child.stdin?.destroy(),
    graceMs: 5000,
  };
}

/** What the Worker needs to reach the bridge. Neon's driver sends the whole URL, secret included, in a header. */
export function bridgeBindings(port: number, secret: string): DatabaseBindings {
  return {
    DATABASE_URL: `postgres://dejabug:${secret}@${BRIDGE_HOST}:${port}/dejabug`,
    DATABASE_HTTP_ENDPOINT: `http://${BRIDGE_HOST}:${port}/sql`,
  };
}

import { join } from "node:path";
import { z } from "zod";
import type { Program } from "../process/child.ts";

export const BRIDGE_HOST = "127.0.0.1";

/** The environment variable that carries the database process's settings, as JSON. */
export const SETTINGS_VARIABLE = "DEJABUG_DATABASE_SETTINGS";

export const settingsSchema = z.object({
  port: z.int(),
  secret: z.string().min(1),
  source: z.union([z.object({ url: z.string() }), z.object({ folder: z.string(), packageRoot: z.string() })]),
});

export type Settings = z.infer<typeof settingsSchema>;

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

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject } from "vitest";
import { REPOSITORY, startCli } from "../support/cli.ts";
import { scratch, trace, write } from "../support/projects.ts";
import { journalUser } from "./support.ts";

export const fixture = (name: string) => readFileSync(join(REPOSITORY, "test/fixtures/journal", name), "utf8");
export const SAMPLE = JSON.parse(fixture("recorder-export-v2.json"));
export const NONE = { sessions: 0, fixes: 0, commands: 0, presets: 0 };
export const LISTS = ["sessions", "fixes", "commands", "saved_search_presets"];

/** A user who also has the command line, in a folder called shop. */
export async function transferUser(options = {}) {
  const user = await journalUser(options);
  const folder = join(write(scratch(), { "shop/.keep": "" }), "shop");
  const env = { DEJABUG_API_BASE: (options.gateway ?? inject("gateway")).url, DEJABUG_API_KEY: user.key };
  const start = (...args: string[]) => startCli(args, { cwd: folder, env });
  const cli = (...args: string[]) => start(...args).ended;
  return {
    ...user,
    folder,
    env,
    startCli: start,
    cli,
    exported: (args = {}) => user.call("export_sessions", args),
    imported: (payload, args = {}) => user.call("import_sessions", { payload, ...args }),

    async backup() {
      const { code, stdout, stderr } = await cli("export");
      expect(code, stderr).toBe(0);
      return stdout;
    },

    async importFile(content: string | Uint8Array, ...flags: string[]) {
      write(folder, { input: content });
      const { code, stdout, stderr } = await cli("import", "input", "--json", ...flags);
      return { code, stderr, ...(stdout && JSON.parse(stdout)) };
    },
  };
}

export const rowsOf = (document) => Object.fromEntries(LISTS.map((list) => [list, document[list]]));

export function exportOf(rows) {
  return {
    format_version: 2,
    schema_version: 4,
    sessions: [],
    fixes: [],
    commands: [],
    saved_search_presets: [],
    ...rows,
  };
}

export const session = (id: string, fields = {}) => ({ ...SAMPLE.sessions[4], id, title: `Bug ${id}`, ...fields });
export const fix = (id: string, session_id: string, fields = {}) => ({ ...SAMPLE.fixes[5], id, session_id, ...fields });

/** Each has an error of its own, and a fix that worked. */
export function solvedSessions(count: number) {
  const ids = Array.from({ length: count }, (_, index) => `s${String(index).padStart(5, "0")}`);
  const errorOf = (id: string) => trace(id.replace(/\d/g, (digit) => "abcdefghij"[digit]));
  const sessions = ids.map((id) => session(id, { stack_trace: errorOf(id), error_message: null }));
  return exportOf({ sessions, fixes: ids.map((id) => fix(`fix-${id}`, id, { description: `Mend ${id}` })) });
}

export const RESAVED = {
  "a BOM and CRLF": (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "UTF-16": (text: string) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  "UTF-16, big end first and unmarked": (text: string) => Buffer.from(text, "utf16le").swap16(),
};

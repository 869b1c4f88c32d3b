import { basename, dirname, sep } from "node:path";
import { readTextFile } from "../../../files/text-file.ts";
import type { Root } from "../../../root.ts";
import type { Connection } from "../protocol/connection.ts";
import { Bindings } from "../protocol/messages.ts";

const TRIAL_LINES = 40;

/**
 * Tells whether a file is part of the program, by trying breakpoints spread across it. lldb says the same
 * of a missing file as of a blank line, and asking version 19 for `breakpointLocations` kills it.
 */
export function codeFinder(connection: Connection, root: Root): (file: string) => Promise<boolean> {
  const found = new Set<string>();
  return async (file) => {
    if (found.has(file)) return true;
    const lineCount = (await readTextFile(root, file).catch(() => undefined))?.lines.length || 1;
    const stride = Math.ceil(lineCount / TRIAL_LINES);
    const trials = Array.from({ length: Math.ceil(lineCount / stride) }, (_, index) => ({ line: index * stride + 1 }));
    // Another spelling of the path leaves the file's own breakpoints alone.
    const source = { path: [dirname(file), ".", basename(file)].join(sep) };
    const { breakpoints } = await connection.ask("setBreakpoints", { source, breakpoints: trials }, Bindings);
    await connection.tell("setBreakpoints", { source, breakpoints: [] });
    if (breakpoints.some(({ verified }) => verified)) found.add(file);
    return found.has(file);
  };
}

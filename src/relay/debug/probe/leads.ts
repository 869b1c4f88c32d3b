import { join } from "node:path";
import { recognise } from "../../../core/errors/recognise.ts";
import { FileFinder } from "../../files/file-finder.ts";
import type { Root } from "../../root.ts";
import type { Frame } from "../debuggee.ts";
import { ownPath } from "../own-code.ts";

const SOUGHT = 6;
const OFFERED = 2;

/**
 * Own lines in a failed run's trace whose values are not `known`. A suspended `await` has no frame to read, and
 * an error that is handed to a callback is never thrown there.
 */
export async function leadsIn(
  printed: string,
  root: Root,
  cwd: string,
  known: Pick<Frame, "path" | "line">[],
): Promise<string[]> {
  const finder = new FileFinder(root, cwd);
  const places = new Set<string>();
  for (const { line, ...spelling } of recognise(printed).errors[0].locations.slice(0, SOUGHT)) {
    const { path } = (await finder.find(spelling).catch(() => undefined)) ?? {};
    const isKnown = known.some((frame) => frame.path === path && frame.line === line);
    if (path && !isKnown && ownPath(root, join(root.path, path))) places.add(`${path}:${line}`);
  }
  return [...places].slice(0, OFFERED);
}

import { Failure } from "../../core/failure.ts";
import { detectPresence, type Presence, parseFilePatches } from "../../core/fixes/presence.ts";
import { withoutMarkers } from "../../core/instruments/markers.ts";
import { type FoundFix, listPatches, type ShownFixes } from "../../core/memory/fit.ts";
import { readTextFile } from "../files/text-file.ts";
import type { Root } from "../root.ts";

const MAX_FILES = 20;

type Reader = typeof readTextFile;

/** Whether a stored diff is in this checkout. Undefined when that cannot be told under the read grant. */
export async function findFix(root: Root, diff: string, read: Reader = readTextFile): Promise<Presence | undefined> {
  const patches = parseFilePatches(diff);
  if (patches.length === 0 || patches.length > MAX_FILES) return undefined;
  const contents = new Map<string, string[]>();
  let isUnknown = false;
  await Promise.all(
    patches.map(async ({ path }) => {
      try {
        contents.set(path, withoutMarkers((await read(root, path)).lines.join("\n")).text.split("\n"));
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        isUnknown ||= error.code !== "not_found";
      }
    }),
  );
  return isUnknown ? undefined : detectPresence(patches, contents);
}

/** Calls `findFix` for each fix that a lookup gave. */
export async function findFixes(root: Root, lookup: ShownFixes, read?: Reader): Promise<FoundFix[]> {
  const found = listPatches(lookup).map(async (patch) => {
    const presence = await findFix(root, patch, read);
    return presence ? [{ patch, presence }] : [];
  });
  return (await Promise.all(found)).flat();
}

import { rm } from "node:fs/promises";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import { splitLines, withoutMarkers } from "../../core/instruments/markers.ts";
import { INSTRUMENT_LIMITS, type Leftover, type Removal } from "../../core/protocol/instruments.ts";
import { locate } from "../files/read-grant.ts";
import type { Root } from "../root.ts";
import { type MarkerRegistry, withRegistry, writeRegistry } from "./registry.ts";
import { rewrite } from "./rewrite.ts";
import { type MarkedFile, searchEverywhere } from "./search.ts";
import { listStagedMarkers } from "./staged.ts";

const EDITED = "was edited, or shares its lines with other code. Remove it by hand.";

/** Removes every marker that matches its checksum, and then searches again for what is left. */
export function removeMarkers(root: Root): Promise<Removal> {
  return withRegistry(root, async (registry) => {
    await removeDrafts(root, registry);
    const files: string[] = [];
    const unwritten = new Map<string, string>();
    let removed = 0;
    for (const { path, bytes, text, encode } of (await searchEverywhere(root, registry)).files) {
      const clean = withoutMarkers(text);
      if (clean.text === text) continue;
      try {
        await rewrite(root, path, bytes, encode(clean.text));
        files.push(path);
        removed += clean.removed;
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        unwritten.set(path, error.message);
      }
    }

    const after = await searchEverywhere(root, registry);
    const left = [
      ...after.unread,
      ...after.files.flatMap((file) => listLeftovers(file, registry, unwritten.get(file.path))),
    ];
    const entries = registry.entries.filter((entry) => left.some(({ file }) => file === entry.file));
    // `lastNumber` is kept, so that old output in a log is never mistaken for a new marker's.
    if (entries.length < registry.entries.length) await writeRegistry(root, { ...registry, entries });
    const staged = (root.repository && (await listStagedMarkers(root.path).catch(ignoreFailure))) || [];
    const listed = <Item>(items: Item[]): Item[] => items.slice(0, INSTRUMENT_LIMITS.listed);
    return {
      removed,
      files: listed(files),
      left: listed(left),
      staged: listed([...new Set(staged.map(({ file }) => file))]),
    };
  });
}

function listLeftovers(
  { path: file, text, markers }: MarkedFile,
  registry: MarkerRegistry,
  trouble: string | undefined,
): Leftover[] {
  const commented = markers.map(({ id, first, kind }) => {
    const reason = kind === "import" ? "still needs this import. Remove both." : EDITED;
    return { file, line: first + 1, reason: trouble ?? `${id} ${reason}` };
  });
  // A marker that lost its comment cannot be removed safely, but the registry knows its id, so it is reported.
  const uncommented = registry.entries
    .filter((entry) => entry.file === file && !markers.some(({ id, kind }) => id === entry.id && kind !== "import"))
    .flatMap(({ id }) => {
      const line = splitLines(text).findIndex((content) => content.includes(`[${id}] `)) + 1;
      return line > 0 ? { file, line, reason: `${id} has lost its comment. Remove it by hand.` } : [];
    });
  return [...commented, ...uncommented];
}

/** What a relay that was killed in mid-write left beside a file. */
async function removeDrafts(root: Root, { entries }: MarkerRegistry): Promise<void> {
  for (const { file, pid } of entries) {
    const place = await locate(root, file).catch(ignoreFailure);
    if (place) await rm(`${place.realPath}.${pid}.tmp`, { force: true });
  }
}

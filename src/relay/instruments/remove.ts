import { rm } from "node:fs/promises";
import { Failure, unlessDefect } from "../../core/failure.ts";
import { splitLines, withoutMarkers } from "../../core/instruments/markers.ts";
import { INSTRUMENT_LIMITS, type Leftover, type Removal } from "../../core/protocol/instruments.ts";
import { locate } from "../files/read-grant.ts";
import type { Root } from "../root.ts";
import { type Ledger, withLedger, writeLedger } from "./ledger.ts";
import { rewrite } from "./rewrite.ts";
import { type MarkedFile, searchEverywhere } from "./search.ts";
import { stagedMarkers } from "./staged.ts";

const EDITED = "was edited, or shares its lines with other code. Remove it by hand.";

/** Takes out every line that is provably ours, then searches again. */
export function removeMarkers(root: Root): Promise<Removal> {
  return withLedger(root, async (ledger) => {
    await removeDrafts(root, ledger);
    const files: string[] = [];
    const unwritten = new Map<string, string>();
    let removed = 0;
    for (const { path, bytes, text, encode } of (await searchEverywhere(root, ledger)).files) {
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

    const after = await searchEverywhere(root, ledger);
    const left = [...after.unread, ...after.files.flatMap((file) => leftIn(file, ledger, unwritten.get(file.path)))];
    const entries = ledger.entries.filter((entry) => left.some(({ file }) => file === entry.file));
    // The count goes on, so that output which is still in some buffer is never taken for a new marker's.
    if (entries.length < ledger.entries.length) await writeLedger(root, { ...ledger, entries });
    const staged = (root.repository && (await stagedMarkers(root.path).catch(unlessDefect))) || [];
    const listed = <Item>(items: Item[]): Item[] => items.slice(0, INSTRUMENT_LIMITS.listed);
    return {
      removed,
      files: listed(files),
      left: listed(left),
      staged: listed([...new Set(staged.map(({ file }) => file))]),
    };
  });
}

function leftIn({ path: file, text, markers }: MarkedFile, ledger: Ledger, trouble: string | undefined): Leftover[] {
  const sealed = markers.map(({ id, first, kind }) => {
    const reason = kind === "import" ? "still needs this import. Remove both." : EDITED;
    return { file, line: first + 1, reason: trouble ?? `${id} ${reason}` };
  });
  // With its comment gone nothing proves a line to be ours, but the ledger knows that we wrote one like it.
  const unsealed = ledger.entries
    .filter((entry) => entry.file === file && !markers.some(({ id, kind }) => id === entry.id && kind !== "import"))
    .flatMap(({ id }) => {
      const line = splitLines(text).findIndex((content) => content.includes(`[${id}] `)) + 1;
      return line > 0 ? { file, line, reason: `${id} has lost its comment. Remove it by hand.` } : [];
    });
  return [...sealed, ...unsealed];
}

/** What a relay that was killed in mid-write left beside a file. */
async function removeDrafts(root: Root, { entries }: Ledger): Promise<void> {
  for (const { file, pid } of entries) {
    const place = await locate(root, file).catch(unlessDefect);
    if (place) await rm(`${place.realPath}.${pid}.tmp`, { force: true });
  }
}

import { rm, stat } from "node:fs/promises";
import * as z from "zod";
import { besideConfig } from "../../client/config-path.ts";
import { replaceFile, replacePrivateFile, whileLocked } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { quote } from "../../core/debug/quote.ts";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import {
  formatMarkerId,
  parseMarkerId,
  readMarkerLabel,
  splitLines,
  withoutMarkers,
} from "../../core/instruments/markers.ts";
import { parseJson } from "../../core/json.ts";
import { INSTRUMENT_LIMITS, Instrument, type Leftover, type Removal } from "../../core/protocol/instruments.ts";
import type { InputOf, OutputOf } from "../../core/protocol/operations.ts";
import { locate, MAX_FILE_BYTES, readGranted, readListed } from "../files/read-grant.ts";
import { savedText } from "../files/saved-text.ts";
import type { Root } from "../root.ts";
import { insertMarker } from "./insert.ts";
import { type MarkedFile, searchChanges, searchEverywhere } from "./search.ts";
import { listStagedMarkers } from "./staged.ts";

/** What the source files do not hold: each marker's hypothesis, and the last id used. Removal works without it. */
const MarkerRegistry = z.object({
  lastNumber: z.int().min(0),
  /** `pid` names the draft that a relay killed in mid-write leaves beside the file. */
  entries: z.array(Instrument.omit({ line: true }).extend({ pid: z.int() })),
});
export type MarkerRegistry = z.infer<typeof MarkerRegistry>;

const EDITED = "was edited, or shares its lines with other code. Remove it by hand.";

export function addMarker(
  root: Root,
  { file, line, expression, condition, hypothesis }: InputOf<"instrument">,
): Promise<OutputOf<"instrument">> {
  return withRegistry(root, async (registry) => {
    const { path, bytes } = await readGranted(root, file);
    const { text, encode } = savedText(bytes);
    const number = await findNextNumber(root, registry);
    const request = { id: formatMarkerId(number), expression, condition };
    const { text: marked, ...insertion } = await insertMarker({ root, path, text }, line, request);
    const after = encode(marked);
    if (after.length > MAX_FILE_BYTES)
      throw new Failure("too_large", `With a marker ${path} would pass 2 MB, and the relay could not read it back.`);

    // The registry is written first, so that a crash never leaves a marker or a temporary file that it does not list.
    const entry = { ...request, file: path, hypothesis, pid: process.pid };
    await writeRegistry(root, { lastNumber: number, entries: [...registry.entries, entry] });
    await rewrite(root, path, bytes, after);
    return { ...insertion, id: request.id, file: path, statement: quote(insertion.statement, 4_000) };
  });
}

/** The files are searched too, since the registry may be lost, or another relay may keep its own. */
async function findNextNumber(root: Root, registry: MarkerRegistry): Promise<number> {
  const { files } = await (registry.lastNumber === 0 ? searchEverywhere : searchChanges)(root, registry);
  const ids = new Set(files.flatMap(({ markers }) => markers.map(({ id }) => id)));
  if (ids.size >= INSTRUMENT_LIMITS.listed)
    throw new Failure("limit_reached", `This checkout has ${ids.size} markers already. Call debug_cleanup first.`);
  return Math.max(registry.lastNumber, ...[...ids].map(parseMarkerId)) + 1;
}

/** The markers at their current lines, with their details from the registry. */
export async function listMarkers(root: Root): Promise<Instrument[]> {
  const registry = readRegistry(root);
  const entries = new Map(registry.entries.map((entry) => [entry.id, entry]));
  const { files } = await searchChanges(root, registry);
  const statements = files.flatMap((file) =>
    file.markers.filter(({ kind }) => kind !== "import").map((marker) => ({ file, marker })),
  );
  return statements.slice(0, INSTRUMENT_LIMITS.listed).map(({ file, marker }) => {
    const { expression = readMarkerLabel(file.text, marker), condition, hypothesis } = entries.get(marker.id) ?? {};
    return {
      id: marker.id,
      file: file.path,
      line: marker.first + 1,
      expression: quote(expression, INSTRUMENT_LIMITS.codeChars),
      condition: condition && quote(condition, INSTRUMENT_LIMITS.codeChars),
      hypothesis,
    };
  });
}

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

/** Replaces a file in one step, with its mode and owner, unless somebody has saved it since it was read. */
async function rewrite(root: Root, path: string, before: Uint8Array, after: Uint8Array): Promise<void> {
  const { realPath } = await locate(root, path);
  const { mode, uid, gid } = await stat(realPath);
  if (Buffer.compare(await readListed(root, path), before) !== 0)
    throw new Failure("unavailable", `${path} was saved by something else just now. Try again.`);
  await replaceFile(realPath, after, { mode: mode & 0o7777, uid, gid });
}

function findRegistryPath(root: Root): string {
  return besideConfig("instruments", `${root.id}.json`);
}

function readRegistry(root: Root): MarkerRegistry {
  return parseJson(MarkerRegistry, readIfThere(findRegistryPath(root))) ?? { lastNumber: 0, entries: [] };
}

function writeRegistry(root: Root, registry: MarkerRegistry): Promise<void> {
  return replacePrivateFile(findRegistryPath(root), JSON.stringify(registry));
}

/** One change to a checkout's markers at a time, whichever process makes it. */
function withRegistry<T>(root: Root, work: (registry: MarkerRegistry) => Promise<T>): Promise<T> {
  return whileLocked(findRegistryPath(root), () => work(readRegistry(root)));
}

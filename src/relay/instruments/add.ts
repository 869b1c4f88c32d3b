import { quote } from "../../core/debug/quote.ts";
import { Failure } from "../../core/failure.ts";
import { formatMarkerId, parseMarkerId } from "../../core/instruments/markers.ts";
import { INSTRUMENT_LIMITS } from "../../core/protocol/instruments.ts";
import type { InputOf, OutputOf } from "../../core/protocol/operations.ts";
import { MAX_FILE_BYTES, readGranted } from "../files/read-grant.ts";
import { savedText } from "../files/saved-text.ts";
import type { Root } from "../root.ts";
import { insertMarker } from "./insert.ts";
import { type MarkerRegistry, withRegistry, writeRegistry } from "./registry.ts";
import { rewrite } from "./rewrite.ts";
import { searchChanges, searchEverywhere } from "./search.ts";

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

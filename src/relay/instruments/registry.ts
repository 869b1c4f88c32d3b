import * as z from "zod";
import { besideConfig } from "../../client/config-path.ts";
import { replacePrivateFile, whileLocked } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { parseJson } from "../../core/json.ts";
import { Instrument } from "../../core/protocol/instruments.ts";
import type { Root } from "../root.ts";

/** What the source files do not hold: each marker's hypothesis, and the last id used. Removal works without it. */
const MarkerRegistry = z.object({
  lastNumber: z.int().min(0),
  /** `pid` names the draft that a relay killed in mid-write leaves beside the file. */
  entries: z.array(Instrument.omit({ line: true }).extend({ pid: z.int() })),
});
export type MarkerRegistry = z.infer<typeof MarkerRegistry>;

function findRegistryPath(root: Root): string {
  return besideConfig("instruments", `${root.id}.json`);
}

export function readRegistry(root: Root): MarkerRegistry {
  return parseJson(MarkerRegistry, readIfThere(findRegistryPath(root))) ?? { lastNumber: 0, entries: [] };
}

export function writeRegistry(root: Root, registry: MarkerRegistry): Promise<void> {
  return replacePrivateFile(findRegistryPath(root), JSON.stringify(registry));
}

/** One change to a checkout's markers at a time, whichever process makes it. */
export function withRegistry<T>(root: Root, work: (registry: MarkerRegistry) => Promise<T>): Promise<T> {
  return whileLocked(findRegistryPath(root), () => work(readRegistry(root)));
}

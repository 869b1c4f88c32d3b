import * as z from "zod";
import { besideConfig } from "../../client/config-path.ts";
import { replacePrivateFile, whileLocked } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { parseJson } from "../../core/json.ts";
import { Instrument } from "../../core/protocol/instruments.ts";
import type { Root } from "../root.ts";

/** What the files do not say: each marker's hypothesis, and the ids used so far. Removal works without it. */
const Ledger = z.object({
  lastNumber: z.int().min(0),
  /** `pid` names the draft that a relay killed in mid-write leaves beside the file. */
  entries: z.array(Instrument.omit({ line: true }).extend({ pid: z.int() })),
});
export type Ledger = z.infer<typeof Ledger>;

function pathOf(root: Root): string {
  return besideConfig("instruments", `${root.id}.json`);
}

export function readLedger(root: Root): Ledger {
  return parseJson(Ledger, readIfThere(pathOf(root))) ?? { lastNumber: 0, entries: [] };
}

export function writeLedger(root: Root, ledger: Ledger): Promise<void> {
  return replacePrivateFile(pathOf(root), JSON.stringify(ledger));
}

/** One change to a checkout's markers at a time, whichever process makes it. */
export function withLedger<T>(root: Root, work: (ledger: Ledger) => Promise<T>): Promise<T> {
  return whileLocked(pathOf(root), () => work(readLedger(root)));
}

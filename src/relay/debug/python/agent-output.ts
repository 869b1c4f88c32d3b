import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { endianness } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import * as z from "zod";
import { Value, Variable } from "../../../core/debug/value.ts";
import { parseJson } from "../../../core/json.ts";
import type { Probe } from "../probe/findings.ts";

const MAX_BYTES = 64 * 1024 * 1024;
const MAX_LINES = 100_000;

const Line = z.int().positive();
const Variables = z.array(Variable);

export const Event = z.discriminatedUnion("event", [
  z.object({ event: z.literal("started") }),
  z.object({ event: z.literal("loaded"), probe: z.int(), line: Line.optional() }),
  z.object({
    event: z.literal("test"),
    id: z.string(),
    name: z.string(),
    status: z.enum(["running", "passed", "failed", "skipped"]),
    failure: z.object({ type: z.string(), message: z.string() }).optional(),
  }),
  z.object({
    event: z.literal("hit"),
    probe: z.int(),
    test: z.string().optional(),
    call: z.string().optional(),
    locals: Variables,
    expressions: Variables,
  }),
  z.object({ event: z.literal("result"), call: z.string(), value: Value }),
  z.object({ event: z.literal("capped"), probe: z.int() }),
  z.object({
    event: z.literal("throw"),
    test: z.string().optional(),
    type: z.string(),
    message: z.string(),
    identity: z.string(),
    causeIdentity: z.string().optional(),
    frames: z.array(z.object({ name: z.string(), path: z.string(), line: Line, locals: Variables.optional() })),
  }),
  z.object({ event: z.literal("uncaught"), identity: z.string() }),
  z.object({ event: z.literal("missed"), reason: z.enum(["throwsPerPlace", "throws", "displaced", "defect"]) }),
]);
export type Event = z.infer<typeof Event>;

interface EventLog {
  /** The events of all processes, in time order. They are kept as bytes, and parsed one at a time. */
  entries: Entry[];
  isCut: boolean;
}

export interface Entry {
  time: number;
  json: Buffer;
}

// The program can write in the agent's folder too, so nothing there is trusted, and it may even be gone.

/** Two doubles, the times that a condition was false and that it threw, and then its last error, padded with zeros. */
export const TALLY_BYTES = 512;

/** Each process has a file, with a time, a space and an event on each line. */
export async function readEventLog(folder: string): Promise<EventLog> {
  const entries: Entry[] = [];
  let bytesLeft = MAX_BYTES;
  let linesLeft = MAX_LINES;
  for (const file of await listOutputFiles(folder, ".events")) {
    if (bytesLeft <= 0 || linesLeft <= 0) break;
    const bytes = await readStart(file, bytesLeft);
    bytesLeft -= bytes.length;
    let time = 0;
    for (const line of splitWholeLines(bytes)) {
      if (linesLeft-- <= 0) break;
      const stamp = /^\d+ /.exec(line.toString("latin1", 0, 20))?.[0];
      if (!stamp) continue;
      // A process's events keep their order even if its clock goes back.
      time = Math.max(time, Number(stamp));
      entries.push({ time, json: line.subarray(stamp.length) });
    }
  }
  return { entries: entries.sort((a, b) => a.time - b.time), isCut: bytesLeft <= 0 || linesLeft <= 0 };
}

export function parseEvent({ json }: Entry): Event | undefined {
  return parseJson(Event, json.toString());
}

function* splitWholeLines(bytes: Buffer): Generator<Buffer> {
  for (let start = 0, end = bytes.indexOf("\n"); end >= 0; start = end + 1, end = bytes.indexOf("\n", start)) {
    yield bytes.subarray(start, end);
  }
}

/** Regular files only, since reading a pipe would never end. */
async function listOutputFiles(folder: string, suffix: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return entries.filter((entry) => entry.isFile() && entry.name.endsWith(suffix)).map(({ name }) => join(folder, name));
}

function readStart(file: string, bytes: number): Promise<Buffer> {
  return buffer(createReadStream(file, { end: bytes - 1, highWaterMark: Math.min(bytes, 1 << 20) })).catch(() =>
    Buffer.alloc(0),
  );
}

/** Each process has a file for each condition that it evaluated. */
export async function collectConditionCounts(folder: string, probes: Probe[]): Promise<void> {
  for (const file of await listOutputFiles(folder, ".tally")) {
    const breakpoint = probes[Number(/\.(\d+)\.tally$/.exec(file)?.[1])]?.breakpoint;
    const tally = await readStart(file, TALLY_BYTES);
    if (!breakpoint || tally.length < TALLY_BYTES) continue;
    const timesThrew = readCount(tally, 8);
    breakpoint.timesFalse += readCount(tally, 0);
    breakpoint.timesThrew += timesThrew;
    if (timesThrew > 0) breakpoint.conditionError = tally.toString("utf8", 16).split("\0")[0];
  }
}

function readCount(tally: Buffer, offset: number): number {
  const count = endianness() === "LE" ? tally.readDoubleLE(offset) : tally.readDoubleBE(offset);
  return Number.isSafeInteger(count) && count > 0 ? count : 0;
}

import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { endianness } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import * as z from "zod";
import { Value, Variable } from "../../../core/debug/value.ts";
import { parseJson } from "../../../core/json.ts";
import type { Root } from "../../root.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Test } from "../debuggee.ts";
import { CAPS, type Findings, type Hit, type Probe, type Throw } from "../probe/findings.ts";
import { VisibleFiles } from "../visible-files.ts";

const MAX_BYTES = 64 * 1024 * 1024;
const MAX_LINES = 100_000;

const Line = z.int().positive();
const Variables = z.array(Variable);

const Event = z.discriminatedUnion("event", [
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
type Event = z.infer<typeof Event>;

interface EventLog {
  /** The events of all processes, in time order. They are kept as bytes, and parsed one at a time. */
  entries: Entry[];
  isCut: boolean;
}

interface Entry {
  time: number;
  json: Buffer;
}

/** Two doubles, the times that a condition was false and that it threw, and then its last error, padded with zeros. */
export const TALLY_BYTES = 512;

const NOTES = {
  throwsPerPlace: `A Python line raised more than ${CAPS.throwsPerPlace} exceptions; later ones that the project caught were not recorded.`,
  throws: `A Python process raised more than ${CAPS.throws} exceptions; later ones that the project caught were not recorded.`,
  displaced:
    "Python tracing was switched off during the run, so hits and exceptions may be missing. Coverage tools and debuggers do this before Python 3.12: run without them (pytest --no-cov).",
  defect: "The Python tracer failed to record something, so hits or exceptions may be missing.",
  cut: "The Python processes recorded more than can be read, so some hits and exceptions are missing.",
  unreached:
    "No Python process loaded the tracer. It needs CPython 3.8 or later, started without -I, -E or -S, by a command that does not replace PYTHONPATH.",
} as const;

export async function collectEvents(folder: string, root: Root, probes: Probe[], findings: Findings): Promise<void> {
  const { entries, isCut } = await readEventLog(folder);
  if (isCut) findings.notes.add(NOTES.cut);
  if (entries.length === 0 && probes.length > 0) findings.notes.add(NOTES.unreached);

  const files = new VisibleFiles(root);
  const throwEntries = new Map<string, Entry>();
  const tests = new Map<string | undefined, Test>();
  const openCalls = new Map<string, Hit>();
  for (const entry of entries) {
    const event = parseEvent(entry);
    const probe = event && "probe" in event ? probes[event.probe] : undefined;
    switch (event?.event) {
      case "loaded":
        if (probe) markLoaded(probe.breakpoint, event.line);
        break;
      case "test": {
        const { id, name, status, failure } = event;
        const test: Test = Object.assign(tests.get(id) ?? {}, { name, status, failure });
        tests.set(id, test);
        findings.noteTest(test);
        break;
      }
      case "hit": {
        const { locals, expressions, test, call } = event;
        const hit = probe && findings.addHit(probe, { test: tests.get(test), locals, expressions });
        if (hit && call) openCalls.set(call, hit);
        break;
      }
      case "result": {
        const hit = openCalls.get(event.call);
        if (hit) hit.result = event.value;
        openCalls.delete(event.call);
        break;
      }
      case "capped":
        if (probe) findings.noteCap(probe);
        break;
      case "throw":
        throwEntries.set(event.identity, entry);
        await addThrow(findings, files, event, { isUncaught: false, test: tests.get(event.test) });
        break;
      case "uncaught": {
        const kept = findings.throws.find(({ identity }) => identity === event.identity);
        const first = throwEntries.get(event.identity);
        // One that was dropped to make room for exceptions raised while it unwound is added again.
        const dropped = !kept && first ? parseEvent(first) : undefined;
        if (kept) kept.isUncaught = true;
        if (dropped?.event === "throw") await addThrow(findings, files, dropped, { isUncaught: true });
        throwEntries.delete(event.identity);
        break;
      }
      case "missed":
        findings.notes.add(NOTES[event.reason]);
        break;
    }
  }
}

function markLoaded(breakpoint: Breakpoint, line: number | undefined): void {
  breakpoint.isLoaded = true;
  breakpoint.boundLine ??= line;
  const { label, line: wanted } = breakpoint.spec;
  breakpoint.obstacle = breakpoint.boundLine ? undefined : `${label} has no code at or after line ${wanted}.`;
}

async function addThrow(
  findings: Findings,
  files: VisibleFiles,
  event: Event & { event: "throw" },
  known: Pick<Throw, "isUncaught" | "test">,
): Promise<void> {
  const { type, message, identity, causeIdentity } = event;
  const frames: Throw["frames"] = [];
  for (const frame of event.frames.slice(0, CAPS.frames)) {
    const path = await files.find(frame.path);
    if (path) frames.push({ ...frame, path });
  }
  if (frames.length > 0) findings.addThrow({ type, message, identity, causeIdentity, frames, ...known });
}

/**
 * Each process has a file, with a time, a space and an event on each line. The program can write in the agent's folder
 * too, so nothing there is trusted, and it may even be gone.
 */
async function readEventLog(folder: string): Promise<EventLog> {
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

function parseEvent({ json }: Entry): Event | undefined {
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

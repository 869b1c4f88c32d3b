import type { Root } from "../../root.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Test } from "../debuggee.ts";
import { CAPS, type Findings, type Probe, type Throw } from "../probe/findings.ts";
import type { Hit } from "../probe/history.ts";
import { VisibleFiles } from "../visible-files.ts";
import { type Entry, type Event, parseEvent, readEventLog } from "./agent-output.ts";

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
      case "uncaught":
        await markUncaught(findings, files, event.identity, throwEntries.get(event.identity));
        throwEntries.delete(event.identity);
        break;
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

async function markUncaught(
  findings: Findings,
  files: VisibleFiles,
  identity: string,
  entry: Entry | undefined,
): Promise<void> {
  const kept = findings.throws.find((thrown) => thrown.identity === identity);
  if (kept) {
    kept.isUncaught = true;
    return;
  }
  // It was dropped to make room for exceptions raised while it unwound, so it is added again.
  const event = entry && parseEvent(entry);
  if (event?.event === "throw") await addThrow(findings, files, event, { isUncaught: true });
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

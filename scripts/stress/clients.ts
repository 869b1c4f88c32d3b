import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { type Called, callTool } from "./call.ts";
import type { History, View, Write } from "./history.ts";
import type { Random } from "./random.ts";
import { Tally } from "./report.ts";
import { BUGS, type Place, traceOf } from "./tenants.ts";

/** Shares of a hundred calls. */
type Mix = Record<"lookup" | "debug" | "report" | "recall" | "read", number>;

interface Subject {
  place: Place;
  bug: (typeof BUGS)[number];
}

const REPORT_ATTEMPTS = 20;
const NEVER_ARRIVED = ["not connected", "HTTP 429"];

const Text = z.object({ text: z.string() });
export const Lookup = z
  .object({ state: z.string(), seen_count: z.number(), fix: Text.optional(), failed_fixes: z.array(Text) })
  .transform(
    ({ state, seen_count, fix, failed_fixes }): View => ({
      state,
      seen: seen_count,
      fix: fix?.text,
      failed: failed_fixes.map(({ text }) => text),
    }),
  );
const Debugged = z.object({ debug_log_id: z.string(), memory: Lookup, local_files_read: z.array(z.string()) });

export function errorOf({ place, bug }: Subject): object {
  return { errorText: traceOf(bug, place.root), project: place.name };
}

/** Makes mixed calls as agents would, and keeps their history. */
export class Clients {
  readonly history: History = { writes: [], reads: [] };
  readonly subjects = new Map<string, Subject>();
  readonly outcomes = new Tally();
  /** Diagnoses that read source through a relay. */
  throughRelay = 0;
  /** Reports that had taken effect although their answer was lost, as the repeat showed. */
  recognisedRepeats = 0;
  readonly #places: Place[];
  readonly #random: Random;
  readonly #actions: Generator<string, never>;
  readonly #unreported: { subject: Subject; debugLogId: string }[] = [];

  constructor(places: Place[], mix: Mix, random: Random) {
    this.#places = places;
    this.#random = random;
    this.#actions = random.deal(Object.entries(mix).flatMap(([action, share]) => Array<string>(share).fill(action)));
  }

  /** Makes one call, and gives its outcome. */
  async act(): Promise<string> {
    const action = this.#actions.next().value;
    const subject = { place: this.#random.pick(this.#places), bug: this.#random.pick(BUGS) };
    const hasFailed = this.#random.below(3) === 0;
    const { place, bug } = subject;
    const log = action === "report" && this.#unreported.shift();
    if (log) return this.#report(log.subject, log.debugLogId, hasFailed);
    if (action === "debug") return this.#debug(subject);
    if (action === "recall") return (await this.#call(place, "debug_recall", { query: `reading ${bug}` })).outcome;
    if (action === "read" && place.root) return (await this.#call(place, "read_file", { path: "cart.mjs" })).outcome;
    return this.#lookUp(subject);
  }

  async #lookUp(subject: Subject): Promise<string> {
    const read = { subject: this.#nameOf(subject), sentAt: performance.now() };
    const { outcome, value } = await this.#call(subject.place, "lookup_error", errorOf(subject));
    if (outcome === "ok")
      this.history.reads.push({ ...read, answeredAt: performance.now(), view: Lookup.parse(value) });
    return outcome;
  }

  /** It is never sent again, since a repeat that comes late is by design a new sighting. */
  async #debug(subject: Subject): Promise<string> {
    const write = this.#begin(subject, "sighting");
    const { outcome, value } = await this.#call(subject.place, "debug_error", {
      ...errorOf(subject),
      expected: write.id,
    });
    write.isRefused = NEVER_ARRIVED.includes(outcome);
    if (outcome !== "ok" || z.object({ status: z.literal("pending") }).safeParse(value).success) return outcome;
    const { debug_log_id, memory, local_files_read } = Debugged.parse(value);
    Object.assign(write, { acknowledgedAt: performance.now(), before: memory });
    if (local_files_read.length > 0) this.throughRelay++;
    this.#unreported.push({ subject, debugLogId: debug_log_id });
    return outcome;
  }

  /** It is sent until it is answered, and must count once. */
  async #report(subject: Subject, debugLogId: string, hasFailed: boolean): Promise<string> {
    // With a relay, whether a code fix is demoted turns on whether the relay answered in time, which no client can know.
    const fixKind = subject.place.root ? "action" : "code";
    const write = this.#begin(subject, hasFailed ? "failed fix" : `${fixKind} fix`);
    const args = { debugLogId, result: hasFailed ? "failed" : "worked_modified", finalFix: write.id, fixKind };
    for (let attempt = 1; ; attempt++) {
      const { outcome, value } = await this.#call(subject.place, "report_outcome", args);
      if (outcome === "ok") {
        write.acknowledgedAt = performance.now();
        if (!z.object({ recorded: z.boolean() }).parse(value).recorded) this.recognisedRepeats++;
      }
      if (outcome === "ok" || attempt === REPORT_ATTEMPTS) return outcome;
      await sleep(500);
    }
  }

  #begin(subject: Subject, kind: Write["kind"]): Write {
    const { writes } = this.history;
    const write = { id: `write ${writes.length}`, subject: this.#nameOf(subject), kind, sentAt: performance.now() };
    writes.push(write);
    return write;
  }

  #nameOf(subject: Subject): string {
    const name = `${subject.place.name} ${subject.bug}`;
    this.subjects.set(name, subject);
    return name;
  }

  async #call({ gateway, name }: Place, tool: string, args: object): Promise<Called> {
    const called = await callTool(gateway, tool, { ...args, project: name });
    this.outcomes.add(called.outcome);
    return called;
  }
}

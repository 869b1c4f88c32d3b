import {
  type CapturedEvent,
  type CaptureStatus,
  isSameBlock,
  SIGNAL_CHARS,
  type Signal,
  SOURCES,
} from "../../core/protocol/capture.ts";
import type { InputOf, OutputOf } from "../../core/protocol/operations.ts";
import { redact, redactCredentials } from "../../core/redaction/redact.ts";
import { printable, shorten } from "../../core/text/printable.ts";
import { copyString, LINE_CHARS, MARGIN_CHARS } from "./lines.ts";

export type Source = Signal["source"];
export type Filter = Pick<InputOf<"read_capture">, "sources" | "contains">;

export const ORDINARY: Bounds = { events: 2_000, chars: 512 * 1024 };
export const ERRORS: Bounds = { events: 200, chars: 256 * 1024 };
/** What the names and values of a block's other fields take in an answer. */
const BLOCK_CHARS = 120;
export const MAX_READERS = 100;
/** The sources that are read by default. A run's output has already gone to the caller that asked for the run. */
const DEFAULT_SOURCES = SOURCES.filter((source) => source !== "run");

/** A read position: the last event's number, and how many of each ring's events come up to it. */
interface ReadPosition {
  seq: number;
  counts: Map<Ring, number>;
}

interface Reader {
  drain: ReadPosition;
  status: ReadPosition;
}

/** All captured events, and each agent's read position. A flood evicts only events of the same source and severity. */
export class EventBuffer {
  seq = 0;
  readonly #rings = new Map<Source, { ordinary: Ring; errors: Ring }>();
  readonly #readers = new Map<string, Reader>();

  /** Gives the event's number. */
  add({ source, kind, level, text, from, file, line }: Signal): number {
    const rings = this.#rings.get(source) ?? { ordinary: new Ring(ORDINARY), errors: new Ring(ERRORS) };
    this.#rings.set(source, rings);
    const event = { seq: ++this.seq, at: Date.now(), source, kind, level, text, from, file, line };
    (level === "error" ? rings.errors : rings.ordinary).add(event);
    return this.seq;
  }

  read({ reader, after, limit, chars, sources, contains }: InputOf<"read_capture">): OutputOf<"read_capture"> {
    const { drain } = this.#reader(reader);
    const rings = this.#selectRings(sources ?? (after === undefined ? DEFAULT_SOURCES : SOURCES));
    const matches = findMatches(rings, after ?? drain.seq, contains);
    const events = takeFirstPage(matches, limit, chars);
    const remaining = matches.length - events.length;
    const next = remaining > 0 ? (events.at(-1)?.seq ?? 0) : this.seq;
    // `after` does not say how many later events were this ring's, so the count of lost ones is an upper bound.
    const lostFrom = (ring: Ring): number =>
      after === undefined
        ? ring.evicted - (drain.counts.get(ring) ?? 0)
        : Math.min(ring.evicted, ring.lastEvictedSeq - after);
    const dropped = rings.reduce((sum, ring) => sum + Math.max(0, lostFrom(ring)), 0);
    if (after === undefined) Object.assign(drain, this.#positionAt(next));
    return { events, next, remaining, dropped };
  }

  hasUnread(reader: string, { sources = DEFAULT_SOURCES, contains }: Filter): boolean {
    const [rings, { seq }] = [this.#selectRings(sources), this.#reader(reader).drain];
    // Search the unredacted text first, so that waiting through a flood does not redact all of it.
    const isLikely = rings.some((ring) => ring.after(seq).some(createTextFilter(contains)));
    return isLikely && (!contains || findMatches(rings, seq, contains).length > 0);
  }

  /** What has come since the reader's last status, which was at `since`. */
  takeUnreadCounts(reader: string | undefined): { news: CaptureStatus["news"]; since: number } {
    const { status } = reader === undefined ? newReader() : this.#reader(reader);
    const news: CaptureStatus["news"] = {};
    for (const source of SOURCES) {
      const rings = this.#selectRings([source]);
      const count = rings.reduce((sum, ring) => sum + ring.added - (status.counts.get(ring) ?? 0), 0);
      if (count > 0) news[source] = count;
    }
    const since = status.seq;
    Object.assign(status, this.#positionAt(this.seq));
    return { news, since };
  }

  lastLines(source: Source, count: number): string[] {
    const printed = findMatches(this.#selectRings([source]), 0, undefined).filter(({ kind }) => kind === "output");
    return printed.slice(-count).map(({ text }) => text);
  }

  #selectRings(sources: readonly Source[]): Ring[] {
    return [...this.#rings].flatMap(([source, rings]) => (sources.includes(source) ? Object.values(rings) : []));
  }

  #positionAt(seq: number): ReadPosition {
    const rings = this.#selectRings(SOURCES);
    return { seq, counts: new Map(rings.map((ring) => [ring, ring.added - ring.after(seq).length])) };
  }

  #reader(name: string): Reader {
    const reader = this.#readers.get(name) ?? newReader();
    this.#readers.delete(name);
    this.#readers.set(name, reader);
    const [idlest = name] = this.#readers.keys();
    if (this.#readers.size > MAX_READERS) this.#readers.delete(idlest);
    return reader;
  }
}

function newReader(): Reader {
  return { drain: { seq: 0, counts: new Map() }, status: { seq: 0, counts: new Map() } };
}

/** Filters after redacting. Otherwise repeated filters could guess a credential letter by letter. */
function findMatches(rings: Ring[], after: number, contains: string | undefined): CapturedEvent[] {
  for (const ring of rings) ring.redact();
  return rings.flatMap((ring) => ring.after(after).filter(createTextFilter(contains))).sort((a, b) => a.seq - b.seq);
}

function createTextFilter(contains = ""): (event: CapturedEvent) => boolean {
  const wanted = contains.toLowerCase();
  return ({ text }) => wanted === "" || text.toLowerCase().includes(wanted);
}

/** The events that fit in one answer. Any more would be cut from it after being marked as read. */
function takeFirstPage(events: CapturedEvent[], limit: number, chars: number): CapturedEvent[] {
  let left = chars;
  return events.slice(0, limit).filter((event, index) => {
    const { text, from = "", file = "" } = event;
    const last = events[index - 1];
    left -= text.length + (last && !isSameBlock(last, event) ? BLOCK_CHARS + from.length + file.length : 0);
    return index === 0 || left >= 0;
  });
}

/** A credential's name can stand some lines above its value. */
const CONTEXT_EVENTS = 20;

interface Bounds {
  events: number;
  chars: number;
}

/** A ring buffer of events. They are redacted only when read, since most never are. */
class Ring {
  /** How many events were ever added, and how many of those were evicted. */
  added = 0;
  evicted = 0;
  lastEvictedSeq = 0;
  readonly #bounds: Bounds;
  readonly #slots: (CapturedEvent | undefined)[] = [];
  #chars = 0;
  #redacted = 0;

  constructor(bounds: Bounds) {
    this.#bounds = bounds;
  }

  add(event: CapturedEvent): void {
    const { events, chars } = this.#bounds;
    this.#chars += event.text.length;
    while (this.added - this.evicted === events || (this.#chars > chars && this.evicted < this.added)) {
      const slot = this.evicted++ % events;
      this.#chars -= this.#slots[slot]?.text.length ?? 0;
      this.lastEvictedSeq = this.#slots[slot]?.seq ?? 0;
      this.#slots[slot] = undefined;
    }
    this.#slots[this.added++ % events] = event;
  }

  /** Oldest first. They must not leave the machine before `redact` has been called. */
  after(seq: number): CapturedEvent[] {
    return this.#from(0).filter((event) => event.seq > seq);
  }

  redact(): void {
    if (this.#redacted === this.added) return;
    const events = this.#from(this.#redacted - CONTEXT_EVENTS);
    // Redaction leaves every line where it was.
    const lines = redact(events.map(({ text }) => text).join("\n")).split("\n");
    let at = 0;
    for (const event of events) {
      const end = at + event.text.split("\n").length;
      const whole = lines.slice(at, end).join("\n");
      const text = shorten(event.text.length < LINE_CHARS ? whole : `${whole.slice(0, -MARGIN_CHARS)}…`, SIGNAL_CHARS);
      this.#chars += text.length - event.text.length;
      if (text !== event.text) event.text = copyString(text);
      at = end;
    }
    this.#redacted = this.added;
  }

  #from(ordinal: number): CapturedEvent[] {
    const events: CapturedEvent[] = [];
    for (let at = Math.max(ordinal, this.evicted); at < this.added; at++) {
      const event = this.#slots[at % this.#bounds.events];
      if (event) events.push(event);
    }
    return events;
  }
}

const LABEL_CHARS = 500;

/** Redacts and shortens a command, a path or an address, so that it may leave the machine. */
export function toSafeLabel(text: string): string {
  return shorten(redactCredentials(printable(text)), LABEL_CHARS);
}

import { type CapturedEvent, SIGNAL_CHARS } from "../../core/protocol/capture.ts";
import { redact } from "../../core/redaction/redact.ts";
import { shorten } from "../../core/text/printable.ts";
import { LINE_CHARS, MARGIN_CHARS } from "./lines.ts";

/** A credential's name can stand some lines above its value. */
const CONTEXT_EVENTS = 20;

export interface Bounds {
  events: number;
  chars: number;
}

/** A ring buffer of events. They are redacted only when read, since most never are. */
export class Ring {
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
      // Copied, since a slice would keep the whole joined text in memory.
      if (text !== event.text) event.text = Buffer.from(text).toString();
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

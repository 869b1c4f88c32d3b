import {
  EVENT_CHARS,
  PATH_CHARS,
  type PageEvent,
  REPORT_BYTES,
  REPORT_EVENTS,
  REPORT_PATH,
  type Report,
  TOKEN_HEADER,
} from "../wire.ts";
import { cut } from "./render.ts";

const GATHER_MS = 20;
const RETRY_MS = 1_000;
const MAX_FAILURES = 5;
const MAX_WAITING = 1_000;
/** Extra queue space that only errors and other non-log events may use. */
const KEPT_FOR_ERRORS = 200;
/** A closing page may send 64 KiB in all, and needs some of that for its own beacons. */
const CLOSING_BYTES = 40 * 1024;
const RESENT_BYTES = 4 * 1024;

// Taken before the page can replace them, and before fetch is watched.
const { fetch, setTimeout, queueMicrotask } = window;
const { stringify } = JSON;

type EventText = Pick<PageEvent, "text" | "caller">;

/** Sends events in order, one report at a time, and keeps each until the proxy has it. */
export class EventSender {
  isLeaving = false;
  readonly #token: string;
  readonly #visit = Math.random().toString(36).slice(2);
  #waiting: PageEvent[] = [];
  #count = 0;
  #dropped = 0;
  #failures = 0;
  #isSending = false;
  #isDescribing = false;
  /** The number of the last event that was sent while the page was closing. */
  #lastSentOnClose = 0;

  constructor(token: string) {
    this.#token = token;
    addEventListener("pageshow", () => {
      this.isLeaving = false;
    });
    addEventListener("pagehide", () => {
      this.isLeaving = true;
      this.#sendOnClose();
    });
  }

  /** `describe` is called only if there is room, and what it throws or logs goes no further. */
  add(kind: PageEvent["kind"], level: PageEvent["level"], describe: () => EventText): void {
    if (this.#isDescribing || this.#failures >= MAX_FAILURES) return;
    const isOrdinaryLog = kind === "console" && level !== "error";
    if (this.#waiting.length >= MAX_WAITING + (isOrdinaryLog ? 0 : KEPT_FOR_ERRORS)) {
      this.#dropped++;
      return;
    }
    this.#isDescribing = true;
    try {
      this.#waiting.push(this.#event(kind, level, describe()));
    } catch {
      this.#dropped++;
    }
    this.#isDescribing = false;
    if (this.isLeaving) queueMicrotask(() => this.#sendOnClose());
    else this.#sendIn(GATHER_MS);
  }

  #event(kind: PageEvent["kind"], level: PageEvent["level"], { text, caller }: EventText): PageEvent {
    const said = { text: cut(text, EVENT_CHARS - 1), caller: caller?.slice(0, EVENT_CHARS) };
    return { number: ++this.#count, kind, level, ...said, path: location.pathname.slice(0, PATH_CHARS) };
  }

  #reportDropped(): PageEvent[] {
    const text = `Dejabug left out ${this.#dropped} of this page's messages, which came too fast.`;
    const notes = this.#dropped > 0 ? [this.#event("console", "warn", { text })] : [];
    this.#dropped = 0;
    return notes;
  }

  #sendIn(ms: number): void {
    if (this.#isSending) return;
    this.#isSending = true;
    setTimeout(async () => {
      if (this.#waiting.length < MAX_WAITING) this.#waiting.push(...this.#reportDropped());
      const events = takeFitting(this.#waiting, REPORT_BYTES / 2);
      const status = await this.#post(events, false);
      if (status === 200) this.#waiting = this.#waiting.filter((event) => !events.includes(event));
      if (status === 200 || status === 429) this.#failures = 0;
      else this.#failures += status === 403 ? MAX_FAILURES : 1;
      this.#isSending = false;
      if (this.#waiting.length > 0 && this.#failures < MAX_FAILURES) this.#sendIn(status === 200 ? 0 : RETRY_MS);
    }, ms);
  }

  /** Sends what has not been acknowledged, since a report that is under way may die with the page. */
  #sendOnClose(): void {
    const unsent = this.#waiting.filter(({ number }) => number > this.#lastSentOnClose);
    if (unsent.length === 0 || this.#failures >= MAX_FAILURES) return;
    // Reports sent while the page closes can overtake one another. Repeating the earlier events keeps the order.
    const due = takeFitting(this.#waiting, RESENT_BYTES).length === this.#waiting.length ? this.#waiting : unsent;
    const isUrgent = (event: PageEvent): number => Number(event.level === "error");
    const urgentFirst = [...due].sort((a, b) => isUrgent(b) - isUrgent(a));
    const kept = takeFitting(urgentFirst, CLOSING_BYTES);
    this.#dropped += due.length - kept.length;
    const events = [...kept.sort((a, b) => a.number - b.number), ...this.#reportDropped()];
    this.#lastSentOnClose = this.#count;
    void this.#post(events, true);
  }

  async #post(events: PageEvent[], keepalive: boolean): Promise<number> {
    const isWebview = "__TAURI_INTERNALS__" in window || "__TAURI_IPC__" in window;
    const report: Report = { visit: this.#visit, isWebview, events };
    try {
      const response = await fetch(location.origin + REPORT_PATH, {
        method: "POST",
        headers: { [TOKEN_HEADER]: this.#token },
        body: stringify(report),
        credentials: "omit",
        // Under a page's `no-referrer`, some browsers would send `Origin: null`.
        referrerPolicy: "origin",
        keepalive,
      });
      await response.text();
      return response.status;
    } catch {
      return 0;
    }
  }
}

/** As many from the start as fit in one report, with room for a note. */
function takeFitting(events: PageEvent[], bytes: number): PageEvent[] {
  const encoder = new TextEncoder();
  let size = 0;
  return events.slice(0, REPORT_EVENTS - 1).filter((event) => {
    size += encoder.encode(stringify(event)).length;
    return size <= bytes;
  });
}

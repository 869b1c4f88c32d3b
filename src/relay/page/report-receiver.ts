import script from "dejabug:page-script";
import { randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import * as z from "zod";
import { parseJson } from "../../core/json.ts";
import { Signal } from "../../core/protocol/capture.ts";
import { answer } from "./http/answers.ts";
import { hasOwnOrigin, isFromForeignPage } from "./http/request-checks.ts";
import { readUpTo } from "./http/upstream.ts";
import type { SignalWriter } from "./signals.ts";
import * as wire from "./wire.ts";

export const EVENTS_A_SECOND = 2_000;
/** A report counts as at least this many events, so that small reports are rate-limited too. */
const EVENTS_PER_REPORT = 10;
const MAX_WAITING_REPORTS = 32;
const REMEMBERED_EVENTS = 10_000;

const PageEvent = z.object({
  number: z.int(),
  kind: z.enum(wire.PAGE_KINDS),
  level: Signal.shape.level,
  text: z.string().max(wire.EVENT_CHARS),
  caller: z.string().max(wire.EVENT_CHARS).optional(),
  path: z.string().max(wire.PATH_CHARS),
});
const Report: z.ZodType<wire.Report> = z.object({
  visit: z.string().max(32),
  isWebview: z.boolean(),
  events: z.array(PageEvent).max(wire.REPORT_EVENTS),
});

/** Has DevTools skip the script, so that a message still shows the line that logged it. */
const IGNORED = {
  version: 3,
  sources: ["dejabug"],
  sourcesContent: [""],
  names: [],
  mappings: "AAAA",
  ignoreList: [0],
};

/** Serves the page's script, and takes its reports. */
export class ReportReceiver {
  readonly #writer: SignalWriter;
  readonly #onSignal: (signal: Signal) => void;
  readonly #token = randomBytes(24).toString("hex");
  readonly #seen = new Set<string>();
  #allowance = EVENTS_A_SECOND;
  #allowedAt = performance.now();
  #waiting = 0;
  #last: Promise<unknown> = Promise.resolve();

  constructor(writer: SignalWriter, onSignal: (signal: Signal) => void) {
    this.#writer = writer;
    this.#onSignal = onSignal;
  }

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url } = request;
    if (isFromForeignPage(request)) answer(response, 403, "Only the dev server's own pages may use this.");
    else if (method === "GET" && url === wire.SCRIPT_PATH) this.#sendScript(response);
    else if (method === "POST" && url === wire.REPORT_PATH) answer(response, ...(await this.#take(request)));
    else answer(response, 404, `Paths under ${wire.OWN_PATH} are Dejabug's, and this is not one of them.`);
  }

  async settled(): Promise<void> {
    await this.#last;
  }

  /** The token is here and not in the HTML, which a dev server's CORS may let any page read. */
  #sendScript(response: ServerResponse): void {
    response.writeHead(200, {
      "content-type": "text/javascript; charset=utf-8",
      "cache-control": "no-store",
      "cross-origin-resource-policy": "same-origin",
      "x-content-type-options": "nosniff",
    });
    const map = `data:application/json;base64,${btoa(JSON.stringify(IGNORED))}`;
    response.end(`(TOKEN=>{${script.trim()}})("${this.#token}");\n//# sourceMappingURL=${map}\n`);
  }

  async #take(request: IncomingMessage): Promise<[status: number, text: string]> {
    if (!hasOwnOrigin(request) || !this.#isToken(request.headers[wire.TOKEN_HEADER]))
      return [403, "This page was not served by this run of Dejabug. Reload it."];
    if (!this.#hasRoom()) return [429, "Reports are coming too fast."];
    const isTooLarge = Number(request.headers["content-length"]) > wire.REPORT_BYTES;
    const body = isTooLarge ? undefined : await readUpTo(request, wire.REPORT_BYTES);
    if (!body) return [413, `A report may have at most ${wire.REPORT_BYTES} bytes.`];
    const report = parseJson(Report, body.toString());
    this.#allowance -= Math.max(EVENTS_PER_REPORT, report?.events.length ?? 0);
    if (!report) return [400, "This is not a report."];

    const events = report.events.filter(({ number }) => this.#isNew(`${report.visit} ${number}`));
    // One report at a time, so that none overtakes another that waits for a source map.
    this.#waiting++;
    const delivered = this.#last.then(async () => {
      for (const signal of await this.#writer.write({ ...report, events }, request.headers)) this.#onSignal(signal);
    });
    this.#last = delivered.catch(() => undefined).then(() => this.#waiting--);
    await delivered;
    return [200, "Taken."];
  }

  #isToken(given: unknown): boolean {
    const [theirs, ours] = [Buffer.from(String(given)), Buffer.from(this.#token)];
    return theirs.length === ours.length && timingSafeEqual(theirs, ours);
  }

  #hasRoom(): boolean {
    const now = performance.now();
    this.#allowance = Math.min(EVENTS_A_SECOND, this.#allowance + ((now - this.#allowedAt) / 1000) * EVENTS_A_SECOND);
    this.#allowedAt = now;
    return this.#allowance > 0 && this.#waiting < MAX_WAITING_REPORTS;
  }

  #isNew(key: string): boolean {
    if (this.#seen.has(key)) return false;
    this.#seen.add(key);
    if (this.#seen.size > REMEMBERED_EVENTS) this.#seen.delete(this.#seen.values().next().value ?? "");
    return true;
  }
}

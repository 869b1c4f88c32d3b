import { HISTORY, type RelayLogLine } from "../core/protocol/setup.ts";
import { redactCredentials } from "../core/redaction/redact.ts";
import { escapeInvisible, shorten } from "../core/text/printable.ts";

/** Far more than is shown, so that a credential is still whole when it is looked for. */
const KEPT_CHARS = 8_000;

/** The last things done on the gateway's behalf. They are in memory only, and redacted as they leave. */
export class History {
  #entries: { line: string; at: number; times: number }[] = [];

  add(whole: string): void {
    const line = whole.slice(0, KEPT_CHARS);
    // An agent that polls would otherwise push all else out.
    const before = this.#entries[0]?.line === line ? this.#entries.shift() : undefined;
    this.#entries.unshift({ line, at: Date.now(), times: (before?.times ?? 0) + 1 });
    this.#entries.splice(HISTORY.lines);
  }

  clear(): void {
    this.#entries = [];
  }

  list(): RelayLogLine[] {
    return this.#entries.map(({ line, at, times }) => ({
      line: shorten(escapeInvisible(redactCredentials(line)), HISTORY.chars),
      agoMs: Math.max(0, Date.now() - at),
      times,
    }));
  }
}

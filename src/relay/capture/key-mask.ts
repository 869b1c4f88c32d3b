import { redactCredentials } from "../../core/redaction/redact.ts";

const HEADER = /PRIVATE KEY(?: BLOCK)?-----|^Private-Lines: \d/;
const FOOTER = "-----END ";
const BODY = /[A-Za-z\d+/]{40}/;
const OPENING = `-----BEGIN PRIVATE KEY-----\n${"A".repeat(64)}\n`;
/** Room for an encrypted key's own headers, and for another program's lines in between. */
const MAX_GAP_LINES = 20;

/**
 * Removes a private key's body as its lines arrive. Other credentials are redacted as they leave, but by then the
 * header that gives a body away may be out of the buffer.
 */
export class KeyMask {
  #linesLeft = 0;
  #wasBody = false;

  get isInKey(): boolean {
    return this.#linesLeft > 0;
  }

  /** Looks for a key's header in text, including text that is about to be dropped. */
  detectHeader(text: string): void {
    if (HEADER.test(text) && text.lastIndexOf(FOOTER) <= text.lastIndexOf("-----BEGIN "))
      this.#linesLeft = MAX_GAP_LINES;
  }

  mask(line: string): string {
    if (!this.isInKey) {
      this.detectHeader(line);
      return line;
    }
    // A key's short last line is recognised only by the footer after it, so one is added.
    const masked = redactCredentials(`${OPENING}${line}\n${this.#wasBody ? FOOTER : ""}`).split("\n")[2] ?? "";
    this.#wasBody = BODY.test(line);
    if (line.includes(FOOTER)) this.#linesLeft = 0;
    else this.#linesLeft = this.#wasBody ? MAX_GAP_LINES : this.#linesLeft - 1;
    this.detectHeader(line);
    return masked;
  }
}

import { LogReader } from "../../core/errors/log/reader.ts";
import { JsonCondenser, type TextReader } from "../input/json-condenser.ts";

const MAX_HEADING_CHARS = 100;

export function createCondenser(): JsonCondenser {
  return new JsonCondenser((key) => {
    if (key === "error") return new FailureReader();
    return key === "stdout" || key === "stderr" ? new LogReader() : undefined;
  });
}

/** A failure's first line gives its exit code. It is no part of the log, and must not be dropped with one. */
class FailureReader implements TextReader {
  readonly #log = new LogReader();
  #heading = "";

  push(piece: string): void {
    const room = this.#heading.endsWith("\n") ? 0 : MAX_HEADING_CHARS - this.#heading.length;
    const end = piece.slice(0, room).indexOf("\n") + 1 || room;
    this.#heading += piece.slice(0, end);
    this.#log.push(piece.slice(end));
  }

  text(): string {
    return this.#heading + this.#log.text();
  }
}

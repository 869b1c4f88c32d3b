import type { Readable } from "node:stream";
import { LogReader, MAX_TEXT_LENGTH } from "../../core/errors/log/reader.ts";
import { StreamDecoder } from "../../core/text/decode.ts";
import { JsonCondenser } from "./json-condenser.ts";

/**
 * Lines of JSON as they arrive. In a long one, the fields named `logField` are condensed, and one that cannot be read
 * is undefined. Not readline, which holds a whole line, and also breaks at characters that JSON may hold.
 */
export async function* readJsonLines(stream: Readable, logField: string): AsyncGenerator<string | undefined> {
  const decoder = new StreamDecoder();
  let start = "";
  let condenser: JsonCondenser | undefined;
  for await (const chunk of stream) {
    for (const [index, piece] of decoder.write(chunk).split("\n").entries()) {
      if (index > 0) {
        yield condenser ? condenser.text() : start;
        [start, condenser] = ["", undefined];
      }
      if (!condenser && start.length + piece.length > MAX_TEXT_LENGTH) {
        condenser = new JsonCondenser((key) => (key === logField ? new LogReader() : undefined));
        condenser.push(start);
      }
      if (condenser) condenser.push(piece);
      else start += piece;
    }
  }
  if (condenser || start) yield condenser ? condenser.text() : start;
}

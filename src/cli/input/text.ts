import type { Readable } from "node:stream";
import { LogReader } from "../../core/errors/log/reader.ts";
import { StreamDecoder } from "../../core/text/decode.ts";

/** Passes on a stream's text as it arrives. It uses events, since iterating a stream loads code that slows the hook. */
export function readPieces(stream: Readable, take: (piece: string) => void): Promise<void> {
  const decoder = new StreamDecoder();
  return new Promise((resolve, reject) => {
    stream
      .on("data", (chunk: Buffer) => take(decoder.write(chunk)))
      .on("end", () => resolve(take(decoder.end())))
      .on("error", reject);
  });
}

/** Reads a log of any length, keeping the parts that may explain its failure. */
export async function readLog(stream: Readable): Promise<string> {
  const reader = new LogReader();
  await readPieces(stream, (piece) => reader.push(piece));
  return reader.text();
}

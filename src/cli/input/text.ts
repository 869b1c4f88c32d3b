import type { Readable } from "node:stream";
import { LogReader } from "../../core/errors/log/reader.ts";

/** Gives a stream's UTF-8 as it arrives. By events, since iterating a stream loads code that the hook has no time for. */
export function readPieces(stream: Readable, take: (piece: string) => void): Promise<void> {
  const decoder = new TextDecoder();
  return new Promise((resolve, reject) => {
    stream
      .on("data", (chunk: Buffer) => take(decoder.decode(chunk, { stream: true })))
      .on("end", () => resolve(take(decoder.decode())))
      .on("error", reject);
  });
}

/** What may explain the failure in a log of any length. */
export async function readLog(stream: Readable): Promise<string> {
  const reader = new LogReader();
  await readPieces(stream, (piece) => reader.push(piece));
  return reader.text();
}

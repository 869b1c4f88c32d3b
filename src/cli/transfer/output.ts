import { once } from "node:events";
import { createWriteStream, rmSync } from "node:fs";
import { rename, stat } from "node:fs/promises";
import { constants } from "node:os";
import { pipeline } from "node:stream/promises";
import { linkTarget } from "../../client/private-file.ts";
import { codeOf, Failure, messageOf } from "../../core/failure.ts";

type Content = AsyncIterable<string | Buffer>;

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Writes to standard output, or to a file that only its owner can read and that gets its name once it is whole. */
export async function writeOut(file: string | undefined, content: Content): Promise<void> {
  try {
    if (file === undefined) return await pipeline(content, process.stdout, { end: false });
    const existing = await stat(file).catch(() => undefined);
    if (existing?.isDirectory()) throw new Failure("invalid_argument", `${file} is a folder. Name a file.`);
    // Renaming would replace a device or a pipe, not write to it.
    if (existing && !existing.isFile()) return await pipeline(content, createWriteStream(file));

    const target = await linkTarget(file);
    const draft = `${target}.${process.pid}.tmp`;
    const remove = temporary(draft);
    try {
      const stream = createWriteStream(draft, { mode: 0o600, flags: "wx", flush: true });
      await once(stream, "open");
      await pipeline(content, stream);
      await rename(draft, target);
    } finally {
      remove();
    }
  } catch (error) {
    if (error instanceof Failure || !codeOf(error)) throw error;
    const cause = codeOf(error) === "ENOENT" ? "its folder does not exist" : messageOf(error);
    throw new Failure("invalid_argument", `Cannot write ${file ?? "to standard output"}: ${cause}.`);
  }
}

/** Gives what removes this file or folder, and removes it too if the command is stopped first. */
export function temporary(path: string): () => void {
  const erase = (): void => rmSync(path, { recursive: true, force: true });
  const stop = (signal: (typeof SIGNALS)[number]): void => process.exit(128 + constants.signals[signal]);
  process.on("exit", erase);
  for (const signal of SIGNALS) process.on(signal, stop);
  return () => {
    process.off("exit", erase);
    for (const signal of SIGNALS) process.off(signal, stop);
    erase();
  };
}

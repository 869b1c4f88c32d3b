import { createWriteStream, rmSync } from "node:fs";
import { stat } from "node:fs/promises";
import { constants } from "node:os";
import { pipeline } from "node:stream/promises";
import { cannotWrite, draftPath, replacePrivateFile, resolveLinks } from "../../client/private-file.ts";
import { Failure, getErrorCode } from "../../core/failure.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Writes to standard output, or atomically to a file that only its owner can read. */
export async function writeOut(file: string | undefined, content: AsyncIterable<string | Buffer>): Promise<void> {
  try {
    if (file === undefined) return await pipeline(content, process.stdout, { end: false });
    const existing = await stat(file).catch(() => undefined);
    if (existing?.isDirectory()) throw new Failure("invalid_argument", `${file} is a folder. Name a file.`);
    // Renaming would replace a device or a pipe, not write to it.
    if (existing && !existing.isFile()) return await pipeline(content, createWriteStream(file));

    const removeDraft = removeAtExit(draftPath(await resolveLinks(file)));
    await replacePrivateFile(file, content).finally(removeDraft);
  } catch (error) {
    throw error instanceof Failure || !getErrorCode(error) ? error : cannotWrite(file ?? "to standard output", error);
  }
}

/** Removes a file or folder when the process exits or is stopped. Returns a function that removes it now. */
export function removeAtExit(path: string): () => void {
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

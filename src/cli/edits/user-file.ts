import type { Stats } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { Failure, getErrorCode, getErrorMessage } from "../../core/failure.ts";
import { type SavedText, savedText } from "../../relay/files/saved-text.ts";

/** A user's file, read so that it can be written back in the same encoding. */
export interface UserFile extends SavedText {
  /** Undefined when there is no such file. */
  saved: { bytes: Buffer; stats: Stats } | undefined;
}

export async function readUserFile(path: string): Promise<UserFile> {
  const saved = await readSaved(path);
  return { ...savedText(saved?.bytes ?? Buffer.alloc(0)), saved };
}

async function readSaved(path: string): Promise<UserFile["saved"]> {
  try {
    const stats = await stat(path);
    if (stats.isFile()) return { stats, bytes: await readFile(path) };
  } catch (error) {
    if (getErrorCode(error) === "ENOENT") return undefined;
    throw new Failure("invalid_argument", `It cannot be read (${getErrorCode(error) ?? getErrorMessage(error)}).`);
  }
  throw new Failure("invalid_argument", "It is not a file.");
}

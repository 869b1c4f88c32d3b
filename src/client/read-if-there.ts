import { readFileSync } from "node:fs";

/** For a note or a cache of our own. Empty when it cannot be read. */
export function readIfThere(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

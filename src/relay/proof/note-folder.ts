import { readdirSync } from "node:fs";
import { mkdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { cannotWrite, replacePrivateFile } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { parseJson, type Schema } from "../../core/json.ts";

const SUFFIX = ".json";

/** The names of the notes in a folder that start with `prefix`, in order. */
export function listNotes(folder: string, prefix: string): string[] {
  try {
    const files = readdirSync(folder).filter((file) => file.startsWith(prefix) && file.endsWith(SUFFIX));
    return files.map((file) => file.slice(0, -SUFFIX.length)).sort();
  } catch {
    return [];
  }
}

export function pathToNote(folder: string, name: string): string {
  return join(folder, name + SUFFIX);
}

/** Private JSON files of one kind, which a relay, `dejabug run` and the hook share. */
export class NoteFolder<Note> {
  readonly #folder: string;
  readonly #schema: Schema<Note>;
  readonly #keptMs: number;

  constructor(folder: string, schema: Schema<Note>, keptMs = Number.POSITIVE_INFINITY) {
    this.#folder = folder;
    this.#schema = schema;
    this.#keptMs = keptMs;
  }

  list(prefix = ""): string[] {
    return listNotes(this.#folder, prefix);
  }

  pathTo(name: string): string {
    return pathToNote(this.#folder, name);
  }

  read(name: string): Note | undefined {
    return parseJson(this.#schema, readIfThere(this.pathTo(name)));
  }

  async write(name: string, note: Note): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
      throw cannotWrite(this.#folder, error);
    });
    await Promise.all([replacePrivateFile(this.pathTo(name), JSON.stringify(note)), this.#removeExpired()]);
  }

  async remove(name: string): Promise<void> {
    await rm(this.pathTo(name), { force: true }).catch(() => {});
  }

  async #removeExpired(): Promise<void> {
    for (const name of Number.isFinite(this.#keptMs) ? this.list() : []) {
      const stats = await stat(this.pathTo(name)).catch(() => undefined);
      if (stats && Date.now() - stats.mtimeMs > this.#keptMs) await this.remove(name);
    }
  }
}

import { readdirSync } from "node:fs";
import { mkdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { besideConfig } from "../../client/config-path.ts";
import { cannotWrite, isLocked, replacePrivateFile } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { digest } from "../../core/digest.ts";
import { parseJson, type Schema } from "../../core/json.ts";
import type { Root } from "../root.ts";

// Where proof keeps its files. The hook loads this after every command, so it imports no schemas.

export const WEEK_MS = 7 * 24 * 60 * 60 * 1000;

/**
 * `watched` has each command's failures since it last passed, `passed` what that pass settled, and `last-pass` the
 * tree that it passed on. `experiments` are still to be run, the proofs in `queue` still to be sent, and `notices` still
 * to be shown to the user.
 */
type NoteKind = "watched" | "passed" | "last-pass" | "experiments" | "queue" | "notices";

/** `command` is as it would be typed at the root. */
export function nameForCommand(root: Root, command: string): string {
  return `${root.id}-${digest(command).slice(0, 32)}`;
}

/** A unique name. These names sort oldest first. */
export function nameForNow(root: Pick<Root, "id">): string {
  return `${root.id}-${Date.now()}-${process.pid}-${process.hrtime.bigint()}`;
}

/** Whether this command, or with none any command of the checkout, has failed since it last passed. */
export function hasOpenFailure(root: Root, command?: string): boolean {
  return listNotes(besideConfig("watched"), command === undefined ? root.id : nameForCommand(root, command)).length > 0;
}

export function hasBacklog(root: Root): boolean {
  return ["experiments", "queue", "notices"].some((kind) => listNotes(besideConfig(kind), root.id).length > 0);
}

/** The names of a checkout's experiments that no process is running. */
export function listWaitingWork(root: Root): string[] {
  const folder = besideConfig("experiments");
  return listNotes(folder, root.id).filter((name) => !isLocked(pathToNote(folder, name)));
}

const SUFFIX = ".json";

/** The names of the notes in a folder that start with `prefix`, in order. */
function listNotes(folder: string, prefix: string): string[] {
  try {
    const files = readdirSync(folder).filter((file) => file.startsWith(prefix) && file.endsWith(SUFFIX));
    return files.map((file) => file.slice(0, -SUFFIX.length)).sort();
  } catch {
    return [];
  }
}

function pathToNote(folder: string, name: string): string {
  return join(folder, name + SUFFIX);
}

/** Private JSON files of one kind, which a relay, `dejabug run` and the hook share. */
export class NoteFolder<Note> {
  readonly #folder: string;
  readonly #schema: Schema<Note>;
  readonly #keptMs: number;

  constructor(kind: NoteKind, schema: Schema<Note>, keptMs = WEEK_MS) {
    this.#folder = besideConfig(kind);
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

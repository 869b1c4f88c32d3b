import { statSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { numberLines } from "../../core/text/lines.ts";
import { shorten } from "../../core/text/printable.ts";
import { readTextFile } from "../files/text-file.ts";
import type { Root } from "../root.ts";
import type { Frame } from "./debuggee.ts";

const LINE_CHARS = 160;
const SHOWN = { before: 3, after: 3 };
const SEARCHED = [0, -1, -2, 1, -3, -4, 2, -5, -6, -7, -8];
const NAME = /[#\p{ID_Start}$_][\p{ID_Continue}$]*/gu;

type Place = Pick<Frame, "path" | "line">;

/** The source around a frame. It comes from disk under the read rules, never from the program or its source map. */
export class SourceLines {
  readonly #root: Root;
  readonly #files = new Map<string, { changedAt: number | undefined; lines: Promise<string[] | undefined> }>();

  constructor(root: Root) {
    this.#root = root;
  }

  /** Undefined for a file that may not be read, such as build output. */
  async read(path: string): Promise<string[] | undefined> {
    const changedAt = readChangeTime(join(this.#root.path, path));
    const known = this.#files.get(path);
    if (known && known.changedAt === changedAt) return known.lines;
    const lines = readTextFile(this.#root, path).then(
      (file) => file.lines,
      (error: unknown) => (error instanceof Failure ? undefined : Promise.reject(error)),
    );
    this.#files.set(path, { changedAt, lines });
    return lines;
  }

  async showAround({ path, line }: Place): Promise<string | undefined> {
    const start = Math.max(line - SHOWN.before, 1);
    const lines = (await this.read(path))
      ?.slice(start - 1, line + SHOWN.after)
      .map((text) => shorten(text, LINE_CHARS));
    return lines?.length ? numberLines(lines, start, line) : undefined;
  }

  async showLine({ path, line }: Place): Promise<string | undefined> {
    const text = (await this.read(path))?.[line - 1]?.trim();
    return text && shorten(text, LINE_CHARS);
  }

  /** The names in the nearby code, nearest first. Their values are the ones most worth showing. */
  async listNamesNear({ path, line }: Place): Promise<Set<string>> {
    const lines = await this.read(path);
    return listNames(lines ? SEARCHED.map((offset) => lines[line - 1 + offset] ?? "") : ["this"]);
  }

  /** The names in the first few of these lines, in order. */
  async listNamesBetween(path: string, first: number, last: number): Promise<Set<string>> {
    return listNames((await this.read(path))?.slice(first - 1, last).slice(0, SEARCHED.length) ?? []);
  }
}

function listNames(lines: string[]): Set<string> {
  return new Set(lines.flatMap((text) => text.slice(0, 4 * LINE_CHARS).match(NAME) ?? []));
}

/** Asked at every step, where a trip through the thread pool would cost more than the call. */
function readChangeTime(file: string): number | undefined {
  try {
    return statSync(file).ctimeMs;
  } catch {
    return undefined;
  }
}

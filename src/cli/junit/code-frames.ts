import { dirname, isAbsolute } from "node:path";
import { parseFrame } from "../../core/errors/formats/javascript/frames.ts";
import { MAX_LINE_LENGTH } from "../../core/errors/lines.ts";
import { isOwn } from "../../core/errors/thrown.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { shorten } from "../../core/text/printable.ts";
import { FileFinder } from "../../relay/files/file-finder.ts";
import { readTextFile } from "../../relay/files/text-file.ts";
import { findRootAround, relativeInside } from "../../relay/root.ts";

const LINES_ABOVE = 2;
const CAUSE = /^\s*(?:\[cause\]|Caused by): /;
const HAS_CODE = /^\s*> +\d+ \|/;
/** Node's and Mocha's consoles show no code either. */
const BY_JEST_OR_VITEST = /^ {2}● |^\s*❯ /;

/**
 * Jest and Vitest show the failing line of code on the console, where it is part of the error's signature, and leave
 * it out of their reports. This puts it back from the checkout, by the relay's rules for reading a file.
 */
export class CodeFrames {
  readonly #folder: string;
  readonly #sources = new Map<string, string[] | undefined>();
  readonly #finders = new Map<string, FileFinder>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  async addTo(lines: readonly string[], report: string): Promise<readonly string[]> {
    if (!lines.some((line) => BY_JEST_OR_VITEST.test(line)) || lines.some((line) => HAS_CODE.test(line))) return lines;
    const written: string[] = [];
    let needsCode = true;
    for (const line of lines) {
      needsCode ||= CAUSE.test(line);
      const frame = parseFrame(line);
      if (!frame?.line || !isOwn(frame)) {
        written.push(line);
        continue;
      }
      written.push(line.replaceAll("\\", "/").replace(frame.file, () => this.#toConsolePath(frame.file, report)));
      if (needsCode) written.push(...quoteCode(await this.#read(frame.file, dirname(report)), frame.line));
      needsCode = false;
    }
    return written;
  }

  /** Jest's console has paths from the package's folder, which is taken to be the nearest that holds the report too. */
  #toConsolePath(file: string, report: string): string {
    if (!isAbsolute(file)) return file;
    const isInRoot = (path: string): boolean => relativeInside(this.#folder, path) !== undefined;
    for (let folder = dirname(report); isInRoot(folder) && folder !== dirname(folder); folder = dirname(folder)) {
      const path = relativeInside(folder, file);
      if (path) return path;
    }
    return relativeInside(this.#folder, file) ?? file;
  }

  async #read(file: string, near: string): Promise<string[] | undefined> {
    const key = `${near}\n${file}`;
    if (!this.#sources.has(key)) this.#sources.set(key, await this.#findAndRead(file, near).catch(ignoreFailure));
    return this.#sources.get(key);
  }

  async #findAndRead(file: string, near: string): Promise<string[]> {
    const root = findRootAround(this.#folder);
    const finder = this.#finders.get(near) ?? new FileFinder(root, relativeInside(root.path, near));
    this.#finders.set(near, finder);
    return (await readTextFile(root, (await finder.find({ file })).path)).lines;
  }
}

function quoteCode(source: readonly string[] | undefined, failing: number): string[] {
  if (!source || failing > source.length) return [];
  const start = Math.max(0, failing - 1 - LINES_ABOVE);
  return source.slice(start, failing).map((code, at) => {
    const number = start + at + 1;
    return `    ${number === failing ? ">" : " "} ${number} | ${shorten(code, MAX_LINE_LENGTH)}`;
  });
}

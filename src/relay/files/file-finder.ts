import { posix } from "node:path";
import { Failure } from "../../core/failure.ts";
import { isAbsolutePath, relativeTo } from "../../core/projects/checkout.ts";
import type { Root } from "../root.ts";
import { listFiles } from "./list-files.ts";
import { locate } from "./read-grant.ts";
import { isSecretPath } from "./secret-files.ts";

const CHOICES_LISTED = 5;

export interface WrittenPath {
  file: string;
  /** For a bare name, the folders that its package implies. */
  folder?: string | undefined;
}

/** Resolves a path, as written in an error, to one of the project's files. */
export class FileFinder {
  readonly #root: Root;
  readonly #cwd: string;
  readonly #list: () => Promise<string[]>;
  #byName: Promise<Map<string, string[]>> | undefined;

  /** `cwd` is where the failing command ran, relative to the root. */
  constructor(root: Root, cwd = "", list = (): Promise<string[]> => listFiles(root)) {
    this.#list = list;
    this.#root = root;
    this.#cwd = cwd;
  }

  /** `preferred` settles a tie. `isGuess` says that only the end of the path matched. */
  async find({ file, folder }: WrittenPath, preferred?: string): Promise<{ path: string; isGuess: boolean }> {
    const spelling = folder ? posix.join(folder, file) : file;
    const tries = this.#cwd && !isAbsolutePath(spelling) ? [posix.join(this.#cwd, spelling), spelling] : [spelling];
    let failure: unknown;
    for (const path of tries) {
      try {
        return { path: (await locate(this.#root, path)).path, isGuess: false };
      } catch (error) {
        failure = error;
      }
    }
    if (!(failure instanceof Failure) || !this.#mayBeFromElsewhere(spelling, failure)) throw failure;

    const matches = await this.#bestMatches(spelling);
    const [best, ...equals] = preferred && matches.includes(preferred) ? [preferred] : matches;
    if (best === undefined) throw new Failure("not_found", `No file of the project matches ${file}.`);
    if (equals.length === 0) return { path: best, isGuess: true };
    const choices = [best, ...equals].slice(0, CHOICES_LISTED).join(", ");
    const more = equals.length >= CHOICES_LISTED ? ", and more" : "";
    throw new Failure(
      "invalid_argument",
      `${file} is ambiguous: it could be ${choices}${more}. Pass filePath or cwd to choose.`,
    );
  }

  /**
   * True for a container's or CI's path, or one relative to an unknown folder. False for a local one that is refused or
   * missing.
   */
  #mayBeFromElsewhere(spelling: string, failure: Failure): boolean {
    if (!isAbsolutePath(spelling)) return failure.code === "not_found" || spelling.startsWith("../");
    return relativeTo({ root: this.#root.path, typedRoot: this.#root.typedPath }, spelling) === undefined;
  }

  /**
   * The files whose paths share the longest suffix with it. Ties go to those under cwd, then to those matched in full.
   */
  async #bestMatches(spelling: string): Promise<string[]> {
    const wanted = spelling.normalize().split(/[\\/]/).reverse();
    this.#byName ??= this.#list().then(groupByName);
    const candidates = ((await this.#byName).get(wanted[0] ?? "") ?? []).filter((path) => !isSecretPath(path));

    const scored = candidates.map((path) => {
      const names = path.normalize().split("/").reverse();
      const differing = names.findIndex((name, depth) => name !== wanted[depth]);
      const isUnderCwd = this.#cwd !== "" && path.startsWith(`${this.#cwd}/`);
      const isWhole = differing < 0;
      return { path, score: 4 * (differing < 0 ? names.length : differing) + 2 * Number(isUnderCwd) + Number(isWhole) };
    });
    const top = scored.reduce((best, { score }) => Math.max(best, score), 0);
    return scored.filter(({ score }) => score === top).map(({ path }) => path);
  }
}

/** Paths by their file name, in Unicode's composed form. */
export function groupByName(paths: string[]): Map<string, string[]> {
  const byName = new Map<string, string[]>();
  for (const path of paths) {
    const name = posix.basename(path).normalize();
    if (!byName.get(name)?.push(path)) byName.set(name, [path]);
  }
  return byName;
}

import { parsePatch } from "diff";
import { ignoreFailure } from "../../core/failure.ts";
import { decodeText } from "../../core/text/decode.ts";
import { splitLines } from "../../core/text/lines.ts";
import { shorten } from "../../core/text/printable.ts";
import { looksBuilt } from "../debug/own-code.ts";
import { readGranted, readListed } from "../files/read-grant.ts";
import { toShareableText } from "../files/text-file.ts";
import { configWithoutFilters, git } from "../git/run.ts";
import type { Root } from "../root.ts";
import { readHead } from "./statements.ts";

/** A repository's config could otherwise have git run a program, or print other paths. */
const DIFF_FLAGS = ["-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix", "--relative"];
const MAX_DIFFED_PATHS = 500;

const CODE_CHARS = 140;
/** Each function reads its own lines, and a minified file has thousands on one. */
const LINE_CHARS = 400;

/** The files that a run executed, as they were just after it, so that a trace stays right while they are edited. */
export class RecordedSources {
  readonly #texts: Map<string, string>;
  readonly #lines = new Map<string, string[]>();
  readonly #redacted = new Map<string, string[]>();

  /** `paths` are a recording's, so git has been asked about each one that is not build output. */
  static async read(root: Root, paths: Iterable<string>): Promise<RecordedSources> {
    const read = async (path: string): Promise<Uint8Array> =>
      looksBuilt(path) ? (await readGranted(root, path)).bytes : readListed(root, path);
    const texts = await Promise.all(
      [...paths].map(async (path) => {
        const bytes = await read(path).catch(ignoreFailure);
        const text = bytes && decodeText(bytes);
        return text === undefined || text.includes("\0") ? [] : [[path, text] as const];
      }),
    );
    return new RecordedSources(new Map(texts.flat()));
  }

  private constructor(texts: Map<string, string>) {
    this.#texts = texts;
    const cut = (line: string): string => line.slice(0, LINE_CHARS);
    for (const [path, text] of texts) this.#lines.set(path, splitLines(text).map(cut));
  }

  /** For ranking only. These lines are not redacted, so they must never be shown. */
  readonly readLines = (path: string): string[] | undefined => this.#lines.get(path);

  /** The statement at a line, redacted and on one line. Undefined for a file that may not be read. */
  show(path: string, line: number, chars: number = CODE_CHARS, read = readHead): string | undefined {
    const text = this.#texts.get(path);
    if (text && !this.#redacted.has(path)) this.#redacted.set(path, splitLines(toShareableText(text, path)));
    const statement = read(this.#redacted.get(path), line).trim();
    return shorten(statement.replace(/\s*\n\s*/g, " "), chars) || undefined;
  }
}

export interface Changes {
  isCommitted: boolean;
  /** By root-relative path. A deletion counts as a change to the lines on either side. */
  lines: Map<string, Set<number>>;
}

/** What is not yet committed in these files or, if nothing is, what the last commit changed in them. */
export async function findChanges(root: Root, paths: string[]): Promise<Changes> {
  if (!root.repository || paths.length === 0) return { isCommitted: false, lines: new Map() };
  const config = { ...(await configWithoutFilters(root.path)), "core.quotePath": "false" };
  const diffed = paths.slice(0, MAX_DIFFED_PATHS);
  const compare = async (base: string): Promise<Changes["lines"]> => {
    const args = ["--literal-pathspecs", "diff", ...DIFF_FLAGS, "--ignore-submodules", base, "--", ...diffed];
    const { status, stdout } = await git(root.path, args, { config });
    const files = (status === 0 ? parsePatch(stdout) : []).map(({ newFileName = "", hunks }) => {
      const lines = hunks.flatMap(({ newStart, newLines }) =>
        newLines === 0 ? [newStart - 1, newStart] : Array.from({ length: newLines }, (_, at) => newStart + at),
      );
      return [newFileName, new Set(lines)] as const;
    });
    return new Map(files.filter(([, lines]) => lines.size > 0));
  };
  const [uncommitted, lastCommit] = await Promise.all([compare("HEAD"), compare("HEAD~1")]);
  return uncommitted.size > 0 ? { isCommitted: false, lines: uncommitted } : { isCommitted: true, lines: lastCommit };
}

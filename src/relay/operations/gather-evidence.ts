import { stat } from "node:fs/promises";
import { withDeadline } from "../../core/deadline.ts";
import { Failure } from "../../core/failure.ts";
import type { InputOf, OutputOf, Source } from "../../core/protocol/operations.ts";
import { shorten } from "../../core/text/printable.ts";
import { FileFinder, type Spelling } from "../files/file-finder.ts";
import { locate } from "../files/read-grant.ts";
import { readTextFile, type TextFile } from "../files/text-file.ts";
import { treeState } from "../files/tree-state.ts";
import type { Root } from "../root.ts";
import type { Operation } from "./operation.ts";

const MAX_FILES = 3;
const MAX_WINDOWS = 4;
const MAX_UNREAD = 3;
const RADIUS = 20;
const LINE_CHARS = 500;
/** A huge repository may be slow to compare, and the source is worth sending without it. */
const TREE_STATE_MS = 4_000;

type Opened = TextFile & Pick<Source, "guessedFrom">;

export const gatherEvidence: Operation<"gather_evidence"> = async ({ root }, input) => {
  const state = withDeadline(treeState(root), TREE_STATE_MS, "").catch(() => undefined);
  const { folder, cwdIgnored } = await workingFolder(root, input.cwd);
  const { sources, unread } = await readSources(root, new FileFinder(root, folder), input);
  const files = [...new Set(sources.map(({ path }) => path))];
  return {
    output: { sources, unread, cwdIgnored, treeState: await state },
    did: files.length > 0 ? `read ${files.join(", ")} for an error` : "read no file for an error",
  };
};

async function workingFolder(root: Root, cwd: string | undefined): Promise<{ folder: string; cwdIgnored?: string }> {
  if (cwd === undefined) return { folder: "" };
  const place = await locate(root, cwd).catch(() => undefined);
  if (place && (await stat(place.realPath)).isDirectory()) return { folder: place.path };
  return { folder: "", cwdIgnored: "it is not a folder inside the project." };
}

async function readSources(
  root: Root,
  finder: FileFinder,
  { locations, filePath }: InputOf<"gather_evidence">,
): Promise<Pick<OutputOf<"gather_evidence">, "sources" | "unread">> {
  const files = new Map<string, TextFile>();
  const unread = new Map<string, string>();
  const sources: Source[] = [];

  const open = async (wanted: Spelling, preferred?: string): Promise<Opened | undefined> => {
    if (unread.has(wanted.file)) return undefined;
    try {
      const { path, isGuess } = await finder.find(wanted, preferred);
      if (!files.has(path) && files.size < MAX_FILES) files.set(path, await readTextFile(root, path));
      const file = files.get(path);
      return file && { ...file, guessedFrom: isGuess ? wanted.file : undefined };
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      unread.set(wanted.file, error.message);
      return undefined;
    }
  };

  // Opened first, so that the file which the caller named is always among the few that are read.
  const named = filePath === undefined ? undefined : await open({ file: filePath });
  for (const { line, ...wanted } of locations) {
    if (sources.length === MAX_WINDOWS) break;
    const file = await open(wanted, named?.path);
    if (!file || sources.some((source) => source.path === file.path && isNear(source, line))) continue;
    const last = file.lines.length;
    // A parser reports an unexpected end of input on the line after the last.
    if (line <= last + 1) sources.push(windowOf(file, Math.max(Math.min(line, last), 1)));
    else
      unread.set(
        wanted.file,
        `The error names line ${line}, but ${file.path} ends at line ${last}. It may have changed since.`,
      );
  }
  if (named && !sources.some(({ path }) => path === named.path)) sources.push(windowOf(named));

  return { sources, unread: [...unread].slice(0, MAX_UNREAD).map(([path, reason]) => ({ path, reason })) };
}

function isNear({ failingLine }: Source, line: number): boolean {
  return failingLine !== undefined && Math.abs(failingLine - line) <= RADIUS / 4;
}

function windowOf({ path, lines, guessedFrom }: Opened, failingLine?: number): Source {
  const startLine = Math.max((failingLine ?? 1) - RADIUS, 1);
  const window = lines.slice(startLine - 1, (failingLine ?? 1) + RADIUS).map((line) => shorten(line, LINE_CHARS));
  return { path, startLine, lines: window, totalLines: lines.length, failingLine, guessedFrom };
}

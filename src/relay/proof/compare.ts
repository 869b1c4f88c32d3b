import { join } from "node:path";
import { isIgnored } from "../git/ignored.ts";
import { gitValue } from "../git/run.ts";
import type { Root } from "../root.ts";
import type { FileEntry, Snapshot } from "./snapshot.ts";
import { isSameVersion, listDifferences, readCommitted, readVersions } from "./versions.ts";

const COMPARED_FILES = 200;
/** git would quote such a name, and a diff that did not could not be applied. */
const QUOTED_NAME = /["\\\t\n]/;

/** A text file, with the line ends that git would store. `content` is as a snapshot holds it. */
export interface Version {
  content: string;
  isExecutable: boolean;
}

export interface ChangedFile {
  path: string;
  before: Version | undefined;
  after: Version | undefined;
  /** Its content in the last commit. Given only if the file already had uncommitted edits before the change. */
  committed?: string | undefined;
  /** The checkout has CRLF where the repository has LF. */
  isConverted: boolean;
}

export interface Comparison {
  files: ChangedFile[];
  /** Changed files that are binary, that the read grant refuses, or that are past the limit on files. */
  unread: string[];
}

/** What differs between two trees of one checkout, apart from the files in `without`. */
export async function compare(root: Root, before: Snapshot, after: Snapshot, without: string[]): Promise<Comparison> {
  const ignored = new Set(without);
  const candidates = (await listDifferences(root, before, after)).filter((path) => !ignored.has(path));
  const paths = candidates.slice(0, COMPARED_FILES);
  const [was, is] = await Promise.all([readVersions(root, before, paths), readVersions(root, after, paths)]);
  const edited = new Map(before.files);
  const editedPaths = paths.filter((path) => edited.has(path));
  const committed = await readCommitted(root, before.commit, editedPaths);
  const withCrlf = new Set(paths.filter((path) => hasCrlf(was.get(path)) || hasCrlf(is.get(path))));
  const convertsNewFiles = withCrlf.size > 0 && (await hasAutoCrlf(root));

  const comparison: Comparison = { files: [], unread: candidates.slice(COMPARED_FILES) };
  for (const path of paths) {
    const sides = [was.get(path), is.get(path)];
    if (isSameVersion(sides[0], sides[1])) continue;
    // A file that has been added to .gitignore looks deleted.
    const isHidden = !sides[1] && (await isIgnored(root, join(root.path, path)));
    if (isHidden || QUOTED_NAME.test(path) || sides.some((side) => side && side.content === undefined)) {
      comparison.unread.push(path);
      continue;
    }
    // The diff uses the repository's line ends, so that it applies in every checkout.
    const stored = edited.has(path) ? committed.get(path) : sides[0];
    const isConverted = withCrlf.has(path) && (stored ? !hasCrlf(stored) : convertsNewFiles);
    const [old, now] = sides.map((side) => side && toVersion(side, isConverted));
    if (old?.content !== now?.content || old?.isExecutable !== now?.isExecutable)
      comparison.files.push({ path, before: old, after: now, committed: committed.get(path)?.content, isConverted });
  }
  return comparison;
}

async function hasAutoCrlf({ path, repository }: Root): Promise<boolean> {
  const setting = repository && (await gitValue(path, ["config", "--type=bool-or-str", "core.autocrlf"]));
  return setting === "true" || setting === "input";
}

function hasCrlf(entry: FileEntry | undefined): boolean {
  return entry?.content?.includes("\r\n") ?? false;
}

function toVersion({ content = "", isExecutable }: FileEntry, isConverted: boolean): Version {
  return {
    content: isConverted ? content.replaceAll("\r\n", "\n") : content,
    isExecutable: isExecutable && process.platform !== "win32",
  };
}

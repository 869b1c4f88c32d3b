import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { MAX_FILE_BYTES } from "../files/read-grant.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { isIgnored } from "../git/ignored.ts";
import { git, gitValue } from "../git/run.ts";
import { stripMarkers } from "../instruments/unmarked.ts";
import type { Root } from "../root.ts";
import { type FileEntry, hashContent, type Snapshot, toBytes, toContent } from "./snapshot.ts";

export const COMPARED_FILES = 200;
/** git would quote such a name, and a diff that did not could not be applied. */
const QUOTED_NAME = /["\\\t\n]/;

/** A text file, with the line ends that git would store. `content` is as a snapshot holds it. */
export interface Version {
  content: string;
  isExecutable: boolean;
}

/** A file of a tree. `stored` is how git holds it, if it comes from the tree's commit. */
export type TreeFile = FileEntry & { stored?: { id: string; mode: string } };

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
  const stored = isConverted ? content.replaceAll("\r\n", "\n") : content;
  return { content: stored, isExecutable: isExecutable && process.platform !== "win32" };
}

/** Limits the length of a command line, and the size of git's output. */
const BATCH_FILES = 25;
const TREE_ENTRY = /^(?<mode>\d+) \w+ (?<id>\w+) +(?<size>\d+|-)\t(?<path>.+)$/s;

/** The paths at which two trees of one checkout may differ. Those that git does not track come last. */
export async function listDifferences(root: Root, a: Snapshot, b: Snapshot): Promise<string[]> {
  const [first, second] = [new Map(a.files), new Map(b.files)];
  const paths = new Set([...first.keys(), ...second.keys(), ...(await listCommittedBetween(root, a, b))]);
  const isUntracked = (path: string): number => Number((second.get(path) ?? first.get(path))?.isUntracked ?? false);
  return [...paths]
    .filter((path) => !first.has(path) || !second.has(path) || !isSameVersion(first.get(path), second.get(path)))
    .sort()
    .sort((one, other) => isUntracked(one) - isUntracked(other));
}

/** The version of each of these files in a tree. Files that it does not have are left out. */
export async function readVersions(root: Root, tree: Snapshot, paths: string[]): Promise<Map<string, TreeFile>> {
  const changed = new Map(tree.files);
  const unchanged = paths.filter((path) => !changed.has(path));
  const versions = await readCommitted(root, tree.commit, unchanged);
  for (const path of paths) {
    const entry = changed.get(path);
    if (entry) versions.set(path, entry);
  }
  return versions;
}

async function readCommitted(root: Root, commit: string | undefined, paths: string[]): Promise<Map<string, TreeFile>> {
  const versions = new Map<string, TreeFile>();
  for (let start = 0; commit && start < paths.length; start += BATCH_FILES) {
    const batch = paths.slice(start, start + BATCH_FILES);
    const listing = await git(root.path, ["--literal-pathspecs", "ls-tree", "-l", "-z", commit, "--", ...batch]);
    if (/ BAD\t/.test(listing.stdout) || /promisor/.test(listing.stderr))
      throw new Failure("not_found", `this partial clone lacks files of commit ${commit.slice(0, 10)}.`);
    const entries = listing.stdout.split("\0").flatMap((line) => {
      const { mode = "", id = "", size, path } = TREE_ENTRY.exec(line)?.groups ?? {};
      const isReadable = mode.startsWith("100") && Number(size) <= MAX_FILE_BYTES && !isSecretPath(path ?? "");
      return path === undefined || mode.startsWith("04") ? [] : { path, mode, id, isReadable };
    });
    const readableIds = entries.flatMap(({ id, isReadable }) => (isReadable ? id : []));
    const blobs = await readBlobs(root, readableIds);
    for (const { path, mode, id, isReadable } of entries) {
      const blob = isReadable ? blobs.get(id) : undefined;
      const bytes = blob && stripMarkers(path, blob);
      const content = bytes && toContent(bytes);
      const hash = bytes ? hashContent(bytes) : id;
      versions.set(path, { hash, content, isExecutable: mode === "100755", stored: { id, mode } });
    }
  }
  return versions;
}

function isSameVersion(a: FileEntry | null | undefined, b: FileEntry | null | undefined): boolean {
  // Windows has no execute bit.
  return a?.hash === b?.hash && (process.platform === "win32" || a?.isExecutable === b?.isExecutable);
}

async function listCommittedBetween(root: Root, a: Snapshot, b: Snapshot): Promise<string[]> {
  const commits = [a.commit, b.commit].filter((commit) => commit !== undefined);
  if (a.commit === b.commit) return [];
  const command = commits.length === 2 ? ["diff-tree", "--relative", "--no-renames"] : ["ls-tree"];
  const { stdout } = await git(root.path, [...command, "-r", "-z", "--name-only", ...commits]);
  return stdout.split("\0").filter(Boolean);
}

/** git answers each id with a line `ID blob SIZE`, the bytes and a line end, or with `ID missing`. */
async function readBlobs(root: Root, ids: string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (ids.length === 0) return blobs;
  const { stdout } = await git(root.path, ["cat-file", "--batch"], { stdin: ids.join("\n"), encoding: "latin1" });
  for (let at = 0; at < stdout.length; ) {
    const start = stdout.indexOf("\n", at) + 1 || stdout.length;
    const [id = "", type, size] = stdout.slice(at, start).split(" ");
    at = type === "blob" ? start + Number(size) + 1 : start;
    if (type === "blob") blobs.set(id, toBytes(stdout.slice(start, at - 1)));
  }
  return blobs;
}

import { join } from "node:path";
import { unifiedDiff } from "../../core/fixes/diff.ts";
import type { FileChange } from "../../core/fixes/substance.ts";
import { redactCode } from "../../core/redaction/redact.ts";
import { printableAsSaved } from "../../core/text/printable.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { isIgnored } from "../git/ignored.ts";
import { git, gitBlob } from "../git/run.ts";
import { unmarked } from "../instruments/unmarked.ts";
import type { Root } from "../root.ts";
import { type Entry, hashOf, type Snapshot, textOf } from "./snapshot.ts";

/** More files than this are never one fix, so the rest are counted and not read. */
const COMPARED_FILES = 40;
const MAX_BLOB_BYTES = 2 * 1024 * 1024;

type Version = Pick<Entry, "hash" | "text" | "isExecutable">;

export interface ChangedText extends FileChange {
  /** Redacted. Absent when it is too long to work out, or when redaction hides all of it. */
  diff: string | undefined;
  changesMode: boolean;
}

export interface Comparison {
  texts: ChangedText[];
  /** Changed files that the read rules keep out of a diff, or that there were too many to read. */
  unread: string[];
}

/** What differs between two snapshots of one checkout, apart from the files in `without`. */
export async function compare(root: Root, before: Snapshot, after: Snapshot, without: string[]): Promise<Comparison> {
  const [was, is] = [new Map(before.files), new Map(after.files)];
  const isAsBefore = (path: string): boolean =>
    was.has(path) && is.has(path) && isSame(was.get(path) ?? undefined, is.get(path) ?? undefined);
  const left = new Set(without);
  const candidates = [...new Set([...was.keys(), ...is.keys(), ...(await committedBetween(root, before, after))])]
    .filter((path) => !left.has(path) && !isAsBefore(path))
    .sort();

  const comparison: Comparison = { texts: [], unread: candidates.slice(COMPARED_FILES) };
  for (const path of candidates.slice(0, COMPARED_FILES)) {
    const [old, now] = await Promise.all([versionOf(root, path, before), versionOf(root, path, after)]);
    if (isSame(old, now)) continue;
    const isText = [old, now].every((version) => !version || version.text !== undefined);
    // git would quote such a name, and a diff that did not could not be applied.
    if (isText && !/["\\\t\n]/.test(path) && !isSecretPath(path) && !(await isIgnored(root, join(root.path, path)))) {
      comparison.texts.push(changedText(path, old, now));
    } else comparison.unread.push(path);
  }
  return comparison;
}

async function committedBetween(root: Root, { commit: from }: Snapshot, { commit: to }: Snapshot): Promise<string[]> {
  if (from === to || !to) return [];
  const listing = from ? ["diff-tree", "-r", "--relative", "--no-renames", from] : ["ls-tree", "-r"];
  const [command = "", ...args] = listing;
  return (await git(root.path, [command, "-z", "--name-only", ...args, to])).stdout.split("\0").filter(Boolean);
}

async function versionOf(root: Root, path: string, { commit, files }: Snapshot): Promise<Version | undefined> {
  const changed = files.find(([other]) => other === path);
  if (changed || !commit) return changed?.[1] ?? undefined;
  const { stdout } = await git(root.path, ["--literal-pathspecs", "ls-tree", "-l", "-z", commit, "--", path]);
  const [mode, , id = "", size] = stdout.split(/\s+/);
  if (!mode) return undefined;
  const isReadable = mode.startsWith("100") && Number(size) <= MAX_BLOB_BYTES && !isSecretPath(path);
  const bytes = isReadable ? unmarked(path, await gitBlob(root.path, id)) : undefined;
  return { hash: bytes ? hashOf(bytes) : id, text: bytes && textOf(bytes), isExecutable: mode === "100755" };
}

function isSame(a: Version | undefined, b: Version | undefined): boolean {
  // Windows has no execute bit.
  const hasSameMode = process.platform === "win32" || a?.isExecutable === b?.isExecutable;
  return a?.hash === b?.hash && hasSameMode;
}

function changedText(path: string, old: Version | undefined, now: Version | undefined): ChangedText {
  const texts = [old?.text, now?.text];
  // With autocrlf, git's copy and the working file differ in every line end.
  const isCrlf = texts.every((text) => text?.includes("\r\n") ?? true);
  const [before, after] = texts.map((text) =>
    text === undefined ? text : shareable(isCrlf ? text : text.replaceAll("\r\n", "\n")),
  );
  const modeOf = (version: Version): string => (version.isExecutable ? "100755" : "100644");
  const changesMode = Boolean(old && now && process.platform !== "win32" && modeOf(old) !== modeOf(now));
  const header =
    changesMode && old && now
      ? `diff --git a/${path} b/${path}\nold mode ${modeOf(old)}\nnew mode ${modeOf(now)}\n`
      : "";
  return {
    path,
    before,
    after,
    changesMode,
    diff: header + (unifiedDiff(path, before, after) ?? emptyFileDiff(path, before, after)) || undefined,
  };
}

/** An empty file, such as an `__init__.py`, has no lines to show. */
function emptyFileDiff(path: string, before: string | undefined, after: string | undefined): string {
  if (before !== undefined || after !== "") return "";
  return `diff --git a/${path} b/${path}\nnew file mode 100644\nindex 0000000..e69de29\n`;
}

/** Each side is redacted whole, since a hunk could start inside a private key. */
function shareable(text: string): string {
  return (text.startsWith("\ufeff") ? "\ufeff" : "") + redactCode(printableAsSaved(text));
}

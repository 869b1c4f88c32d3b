import { createHash } from "node:crypto";
import { lstat, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod";
import { detectLanguage } from "../../core/errors/paths/file-kinds.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { decodeText, detectUtf16 } from "../../core/text/decode.ts";
import { readListed } from "../files/read-grant.ts";
import { readStatus, type Status, type StatusEntry, UNTRACKED } from "../files/tree-state.ts";
import { git } from "../git/run.ts";
import { stripMarkers } from "../instruments/unmarked.ts";
import type { Root } from "../root.ts";

/** How much of the changed files' text one snapshot keeps. Past this, a file is known only by its size and time. */
const KEPT = { files: 1_000, bytes: 8 * 1024 * 1024 };

const FileEntry = z.object({
  hash: z.string(),
  /** One character for each byte, so that any encoding is written back exactly. Absent if binary, secret or too large. */
  content: z.string().optional(),
  isExecutable: z.boolean(),
  isUntracked: z.boolean().optional(),
  modifiedAt: z.number().optional(),
});
export type FileEntry = z.infer<typeof FileEntry>;

/** A working tree, as a commit and the files that differ from it. Null is a deleted file. */
export const Snapshot = z.object({
  commit: z.string().optional(),
  files: z.array(z.tuple([z.string(), FileEntry.nullable()])),
});
export type Snapshot = z.infer<typeof Snapshot>;

/** Only reads: nothing is written to the repository, its index or its objects. */
export async function takeSnapshot(root: Root, known?: Promise<Status>): Promise<Snapshot> {
  const { commit, changed } = await (known ?? readStatus(root));
  const wanted = await withoutGenerated(root, changed);
  const room = { ...KEPT };
  const files: Snapshot["files"] = [];
  // In batches, since each read holds a file open.
  for (let start = 0; start < wanted.length; start += 32) {
    const batch = wanted.slice(start, start + 32);
    const reads = batch.map(({ path, status }) => readEntry(root, path, status === UNTRACKED, room));
    const entries = await Promise.all(reads);
    files.push(...batch.map(({ path }, index): Snapshot["files"][number] => [path, entries[index] ?? null]));
  }
  return { commit, files };
}

/** The untracked files that a run wrote, which are its output. Source that it rewrote, as a formatter does, is not. */
export function listWrittenSince({ files }: Snapshot, startedAt: number): string[] {
  return files
    .filter(([, entry]) => entry?.isUntracked && (entry.modifiedAt ?? 0) >= startedAt)
    .map(([path]) => path)
    .filter((path) => [undefined, "html"].includes(detectLanguage(path)));
}

export function hashSnapshot({ commit, files }: Snapshot, without: string[] = []): string {
  const ignored = new Set(without);
  const kept = files.filter(([path]) => !ignored.has(path));
  const hashes = kept.map(([path, entry]) => [path, entry?.hash, entry?.isExecutable]);
  return hashContent(JSON.stringify([commit, hashes]));
}

export function hashContent(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex").slice(0, 32);
}

/** Bytes as a snapshot stores them, one character for each. Undefined for a binary file. */
export function toContent(bytes: Uint8Array): string | undefined {
  return !detectUtf16(bytes) && bytes.includes(0) ? undefined : Buffer.from(bytes).toString("latin1");
}

export function toBytes(content: string): Buffer {
  return Buffer.from(content, "latin1");
}

/** Decodes stored content. A byte order mark is kept, since a diff needs it to apply. */
export function toText(content: string): string {
  return (content.startsWith("\xef\xbb\xbf") ? "\ufeff" : "") + decodeText(toBytes(content));
}

async function readEntry(root: Root, path: string, isUntracked: boolean, room: typeof KEPT): Promise<FileEntry | null> {
  const stats = await lstat(join(root.path, path)).catch(() => undefined);
  if (!stats) return null;
  const fits = stats.isFile() && room.files > 0 && room.bytes >= stats.size;
  if (fits) Object.assign(room, { files: room.files - 1, bytes: room.bytes - stats.size });
  const saved = fits ? await readListed(root, path).catch(ignoreFailure) : undefined;
  const bytes = saved && stripMarkers(path, saved);
  return {
    hash: bytes ? hashContent(bytes) : `${stats.size}@${stats.mtimeMs}`,
    content: bytes && toContent(bytes),
    isExecutable: stats.isFile() && (stats.mode & 0o100) !== 0,
    isUntracked,
    modifiedAt: stats.mtimeMs,
  };
}

/** What builds and tests leave behind, in a project that has not told git to ignore it. */
const GENERATED =
  /(?:^|\/)(?:node_modules|__pycache__|\.\w*_?cache|\.?venv|\.next|[\w.-]+\.egg-info)(?:\/|$)|\.(?:pyc|o|class|tsbuildinfo)$/;
/** People also keep source in folders of these names. */
const OUTPUT_FOLDER = /^(?:[^/]+\/)*?(?:dist|build|target|coverage)(?=\/)/;
const MANIFEST =
  /^(?:package\.json|pyproject\.toml|setup\.py|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|CMakeLists\.txt|Makefile)$/;

async function withoutGenerated(root: Root, changed: StatusEntry[]): Promise<StatusEntry[]> {
  const kept = changed.filter(({ status, path }) => status !== UNTRACKED || !GENERATED.test(path));
  const folders = kept.map(({ status, path }) => (status === UNTRACKED ? OUTPUT_FOLDER.exec(path)?.[0] : undefined));
  const outputs = new Set<string | undefined>();
  for (const folder of new Set(folders)) if (folder && (await isOutput(root, folder))) outputs.add(folder);
  return kept.filter((_, index) => !outputs.has(folders[index]));
}

/** Output is at the top of a project or a package, in a folder of which git tracks nothing. */
async function isOutput({ path, repository }: Root, folder: string): Promise<boolean> {
  if (folder.includes("/")) {
    const beside = await readdir(join(path, dirname(folder))).catch(() => []);
    if (!beside.some((name) => MANIFEST.test(name))) return false;
  }
  return !repository || (await git(path, ["ls-files", "--", `:(literal)${folder}`])).stdout === "";
}

import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { Failure, getErrorCode } from "../../core/failure.ts";
import { findMarkers, type Marker, mayHoldMarkers } from "../../core/instruments/markers.ts";
import type { Leftover } from "../../core/protocol/instruments.ts";
import { listFiles } from "../files/list-files.ts";
import { MAX_FILE_BYTES, readListed } from "../files/read-grant.ts";
import { type SavedText, savedText } from "../files/saved-text.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { readStatus } from "../files/tree-state.ts";
import type { Root } from "../root.ts";
import type { MarkerRegistry } from "./markers.ts";
import { containsMarkerId } from "./unmarked.ts";

const FILES_AT_A_TIME = 200;

export interface MarkedFile extends SavedText {
  path: string;
  bytes: Uint8Array;
  markers: Marker[];
}

interface SearchResult {
  files: MarkedFile[];
  /** Files that were instrumented, or mention a marker, and cannot be read now. */
  unread: Leftover[];
}

/** Every source file, since a marker may have been moved, copied or committed. */
export async function searchEverywhere(root: Root, registry: MarkerRegistry): Promise<SearchResult> {
  return search(root, registry, await listFilesRecursively(root));
}

/** Only files that differ from the last commit or are in the registry, which is quick in a large repository. */
export async function searchChanges(root: Root, registry: MarkerRegistry): Promise<SearchResult> {
  const { changed } = await readStatus(root);
  const paths = changed.map(({ path }) => path);
  return search(root, registry, paths);
}

async function search(root: Root, { entries }: MarkerRegistry, listed: string[]): Promise<SearchResult> {
  const recorded = new Set(entries.map(({ file }) => file));
  const paths = [...new Set([...recorded, ...listed])].filter((path) => mayHoldMarkers(path) && !isSecretPath(path));
  const found: SearchResult = { files: [], unread: [] };
  for (const [index, path] of paths.sort().entries()) {
    if (index % FILES_AT_A_TIME === 0) await yieldToEventLoop();
    if (!(mayMentionMarker(join(root.path, path)) ?? recorded.has(path))) continue;
    try {
      const bytes = await readListed(root, path);
      const saved = savedText(bytes);
      found.files.push({ ...saved, path, bytes, markers: findMarkers(saved.text) });
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      found.unread.push({ file: path, reason: error.message });
    }
  }
  return found;
}

/** A quick filter before the read grant's slower checks. Undefined when it cannot tell. */
function mayMentionMarker(path: string): boolean | undefined {
  try {
    const stats = lstatSync(path);
    if (!stats.isFile()) return false;
    if (stats.size > MAX_FILE_BYTES) return undefined;
    return containsMarkerId(readFileSync(path));
  } catch (error) {
    return getErrorCode(error) === "ENOENT" || getErrorCode(error) === "ENOTDIR" ? false : undefined;
  }
}

/** git lists a submodule or a nested repository as one entry. */
async function listFilesRecursively(root: Root): Promise<string[]> {
  const listed = await listFiles(root);
  const nested = listed.filter((entry) => {
    const path = join(root.path, entry);
    // In a submodule whose .git is broken, the outer repository answers, and lists the folder itself.
    return entry !== "./" && existsSync(join(path, ".git")) && lstatSync(path).isDirectory();
  });
  const inner = await Promise.all(
    nested.map(async (entry) => {
      const folder = entry.replace(/\/$/, "");
      const path = join(root.path, folder);
      return (await listFilesRecursively({ ...root, path, repository: path })).map((file) => `${folder}/${file}`);
    }),
  );
  return [listed, ...inner].flat();
}

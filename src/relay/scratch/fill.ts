import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  futimesSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { copyFile, utimes } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { type Entry, unlessUnreadable } from "./entry.ts";
import { pause } from "./pause.ts";
import { isPytestBytecode, movePytestBytecode } from "./pytest-bytecode.ts";
import type { Relocation } from "./relocation.ts";

/** A larger file is copied by the system, unread. */
const SMALL_FILE_BYTES = 4 * 1024 * 1024;
/** How much source is kept in memory, so that it can be put back whatever happens to the real tree meanwhile. */
const KEPT_BYTES = 64 * 1024 * 1024;

export interface FileState {
  kind: "file";
  /** The bytes, or the real file that had them. */
  content: Uint8Array | { from: string; size: number };
  mode: number;
  mtimeMs: number;
}

/** All that it takes to make something again. */
export type State = FileState | { kind: "folder" } | { kind: "link"; target: string };

/** Makes these entries in the copy, and gives the state of the sources among them. */
export async function fill(entries: Entry[], relocation: Relocation): Promise<Map<string, State>> {
  const sources = new Map<string, State>();
  let keptBytes = 0;
  for (const entry of entries) {
    await pause();
    const to = join(relocation.copy, entry.path);
    const state = unlessUnreadable(() => readState(entry, to, relocation));
    if (!state) continue;
    await create(to, state);
    if (!entry.isSource) continue;
    if (entry.bytes <= SMALL_FILE_BYTES) keptBytes += entry.bytes;
    if (state.kind === "file" && keptBytes > KEPT_BYTES) state.content = { from: entry.from, size: entry.bytes };
    sources.set(entry.path, state);
  }
  return sources;
}

/** Nothing may be at `path` yet. */
export async function create(path: string, state: State): Promise<void> {
  if (state.kind === "folder") return mkdirSync(path);
  if (state.kind === "link") return symlinkSync(state.target, path, "junction");
  const [{ content, mode }, time] = [state, state.mtimeMs / 1000];
  if (!(content instanceof Uint8Array)) {
    await copyFile(content.from, path, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
    return utimes(path, time, time);
  }
  const file = openSync(path, "wx");
  try {
    writeFileSync(file, content);
    fchmodSync(file, mode & 0o777);
    futimesSync(file, time, time);
  } finally {
    closeSync(file);
  }
}

function readState({ kind, from, isSource }: Entry, to: string, relocation: Relocation): State | undefined {
  if (kind === "folder") return { kind };
  if (kind === "installed") return { kind: "link", target: from };
  if (kind === "link") {
    const written = readlinkSync(from);
    const target = relocation.movePath(resolve(dirname(from), written));
    return { kind, target: resolve(dirname(to), written) === target ? written : target };
  }

  const { mode, mtimeMs, size } = lstatSync(from);
  if (size > SMALL_FILE_BYTES && !isPytestBytecode(from)) {
    accessSync(from, constants.R_OK);
    return { kind, mode, mtimeMs, content: { from, size } };
  }
  const real = readFileSync(from);
  if (isPytestBytecode(from)) {
    const content = movePytestBytecode(from, real, relocation);
    return content && { kind, mode, mtimeMs, content };
  }
  const content = isSource ? real : relocation.moveContent(real);
  // Its bytecode has the real path, and would pass as current if the two paths were of one length.
  const isStale = content !== real && from.endsWith(".py");
  return { kind, mode, mtimeMs: isStale ? mtimeMs + 1000 : mtimeMs, content };
}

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
import { basename, dirname, join, resolve } from "node:path";
import { type Entry, pause, unlessUnreadable } from "./entry.ts";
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

const NAME = /^(.+)\.[^.]+-pytest-.+\.py[co]$/;
/** Types of string in Python's marshal.c. A short one's length takes one byte, and any other's four. */
const [SHORT_TYPES, LONG_TYPES, UNICODE] = ["zZ", "aAut", 0x75];
const IS_REFERENCED = 0x80;

function isPytestBytecode(path: string): boolean {
  return NAME.test(basename(path));
}

/**
 * Python corrects the file name in bytecode that has moved. pytest does not, and would show the real tree's lines.
 * Gives undefined when the name is not where it should be.
 */
function movePytestBytecode(path: string, content: Buffer, relocation: Relocation): Buffer | undefined {
  const source = join(dirname(path), "..", basename(path).replace(NAME, "$1.py"));
  const [real, moved] = [Buffer.from(source), Buffer.from(relocation.movePath(source))];
  const at = content.indexOf(real);
  if (at < 5 || content.includes(real, at + 1)) return undefined;

  const hasType = (offset: number, types: string): boolean =>
    types.includes(String.fromCharCode(content.readUInt8(offset) & ~IS_REFERENCED));
  const isShort = content.readUInt8(at - 1) === real.length && hasType(at - 2, SHORT_TYPES);
  if (!isShort && !(content.readUInt32LE(at - 4) === real.length && hasType(at - 5, LONG_TYPES))) return undefined;

  const start = at - (isShort ? 2 : 5);
  const header = Buffer.alloc(5, UNICODE | (content.readUInt8(start) & IS_REFERENCED));
  header.writeUInt32LE(moved.length, 1);
  return Buffer.concat([content.subarray(0, start), header, moved, content.subarray(at + real.length)]);
}

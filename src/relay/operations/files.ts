import { join, posix } from "node:path";
import { Failure } from "../../core/failure.ts";
import type { Drift } from "../../core/protocol/operations.ts";
import { measureLine } from "../../core/text/lines.ts";
import { shorten } from "../../core/text/printable.ts";
import { readGranted } from "../files/read-grant.ts";
import { readTextFile } from "../files/text-file.ts";
import { listChangesSince } from "../git/history.ts";
import { isIgnored } from "../git/ignored.ts";
import { addMarker, listMarkers, removeMarkers } from "../instruments/markers.ts";
import type { Root } from "../root.ts";
import type { Operation } from "./operation.ts";

export const WINDOW_CHARS = 14_000;
export const LINE_CHARS = 2_000;

const NEWLINE = 10;

export const readFile: Operation<"read_file"> = async ({ root }, { path: asked, startLine = 1, endLine }) => {
  const { path, lines: all } = await readTextFile(root, asked);
  if (startLine > Math.max(all.length, 1)) {
    throw new Failure("invalid_argument", `startLine is ${startLine}, but ${path} ends at line ${all.length}.`);
  }

  const lines: string[] = [];
  const shortenedLines: number[] = [];
  let left = WINDOW_CHARS;
  for (const whole of all.slice(startLine - 1, endLine)) {
    const line = shorten(whole, LINE_CHARS);
    left -= measureLine(line);
    if (left < 0) break;
    if (line !== whole) shortenedLines.push(startLine + lines.length);
    lines.push(line);
  }
  const output = { path, startLine, lines, totalLines: all.length, shortenedLines };
  return { output, did: `read ${path}, lines ${startLine} to ${startLine + lines.length - 1}` };
};

export const fileDrift: Operation<"file_drift"> = async ({ root }, { files }) => {
  const asked = [...new Set(files.map(({ path }) => path))];
  const sizes = new Map(await Promise.all(asked.map(async (path) => [path, await countLines(root, path)] as const)));
  const paths = [...sizes.values()].flatMap((size) => size?.path ?? []);
  const changes = await listChangesSince(root.path, paths, Math.min(...files.map(({ since }) => since)));

  const drifts = files.map(({ path, since }): Drift | null => {
    const size = sizes.get(path);
    if (!size || !changes) return null;
    const later = changes.filter((change) => change.path === size.path && change.at > since);
    // If no commit deleted a missing file, its path may just be relative to another folder or repository.
    if (size.lines === 0 && later.length === 0) return null;
    return { lines: size.lines, changedLines: later.reduce((sum, { lines }) => sum + lines, 0) };
  });
  return { output: { drifts }, did: `counted the lines that commits changed in ${paths.join(", ") || "no file"}` };
};

/** A file's line count, which is 0 when it is missing. Undefined for a file that the read grant refuses. */
async function countLines(root: Root, asked: string): Promise<{ path: string; lines: number } | undefined> {
  try {
    const { path, bytes } = await readGranted(root, asked);
    return { path, lines: bytes.reduce((lines, byte) => lines + Number(byte === NEWLINE), 1) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const isPlain = posix.normalize(asked) === asked && !/^(?:\/|\.\.\/)|[\\:]/.test(asked);
    if (error.code !== "not_found" || !isPlain) return undefined;
    // The read grant reports a missing file before it checks whether git ignores the path, so that is checked here.
    return (await isIgnored(root, join(root.path, asked)).catch(() => true)) ? undefined : { path: asked, lines: 0 };
  }
}

export const listInstruments: Operation<"list_instruments"> = async ({ root }) => {
  const instruments = await listMarkers(root);
  return { output: { instruments }, did: `listed the markers in the source (${instruments.length})` };
};

export const instrument: Operation<"instrument"> = async ({ root, grants }, input) => {
  await grants.requireAll("Writing a log statement into the source");
  const output = await addMarker(root, input);
  return { output, did: `wrote ${output.file}:${output.line}: ${output.statement}` };
};

/** Needs no grant, so that markers can still be removed after `allow --all` is taken back. */
export const removeInstruments: Operation<"remove_instruments"> = async ({ root }) => {
  const output = await removeMarkers(root);
  const { removed, files, left } = output;
  const did = files.length > 0 ? `removed markers (${removed}) from ${files.join(", ")}` : "found no marker to remove";
  return { output, did: left.length > 0 ? `${did}, and had to leave ${left.length}` : did };
};

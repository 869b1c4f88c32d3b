import { join, posix } from "node:path";
import { Failure } from "../../core/failure.ts";
import type { Drift } from "../../core/protocol/drift.ts";
import { readGranted } from "../files/read-grant.ts";
import { changesSince } from "../git/changes.ts";
import { isIgnored } from "../git/ignored.ts";
import type { Root } from "../root.ts";
import type { Operation } from "./operation.ts";

const NEWLINE = 10;

export const fileDrift: Operation<"file_drift"> = async ({ root }, { files }) => {
  const asked = [...new Set(files.map(({ path }) => path))];
  const sizes = new Map(await Promise.all(asked.map(async (path) => [path, await sizeOf(root, path)] as const)));
  const paths = [...sizes.values()].flatMap((size) => size?.path ?? []);
  const changes = await changesSince(root.path, paths, Math.min(...files.map(({ since }) => since)));

  const drifts = files.map(({ path, since }): Drift | null => {
    const size = sizes.get(path);
    if (!size || !changes) return null;
    const later = changes.filter((change) => change.path === size.path && change.at > since);
    // With no commit to explain it, a missing file may only be named from another folder or repository.
    if (size.lines === 0 && later.length === 0) return null;
    return { lines: size.lines, changedLines: later.reduce((sum, { lines }) => sum + lines, 0) };
  });
  return { output: { drifts }, did: `counted the lines that commits changed in ${paths.join(", ") || "no file"}` };
};

/** Undefined for a file that the read grant refuses. */
async function sizeOf(root: Root, asked: string): Promise<{ path: string; lines: number } | undefined> {
  try {
    const { path, bytes } = await readGranted(root, asked);
    return { path, lines: bytes.reduce((lines, byte) => lines + Number(byte === NEWLINE), 1) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const isPlain = posix.normalize(asked) === asked && !/^(?:\/|\.\.\/)|[\\:]/.test(asked);
    if (error.code !== "not_found" || !isPlain) return undefined;
    // The grant finds a file missing before it asks git about it.
    return (await isIgnored(root, join(root.path, asked)).catch(() => true)) ? undefined : { path: asked, lines: 0 };
  }
}

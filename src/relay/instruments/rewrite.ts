import { stat } from "node:fs/promises";
import { replaceFile } from "../../client/private-file.ts";
import { Failure } from "../../core/failure.ts";
import { locate, readListed } from "../files/read-grant.ts";
import type { Root } from "../root.ts";

/** Replaces a file in one step, with its mode and owner, unless somebody has saved it since it was read. */
export async function rewrite(root: Root, path: string, before: Uint8Array, after: Uint8Array): Promise<void> {
  const { realPath } = await locate(root, path);
  const { mode, uid, gid } = await stat(realPath);
  if (Buffer.compare(await readListed(root, path), before) !== 0)
    throw new Failure("unavailable", `${path} was saved by something else just now. Try again.`);
  await replaceFile(realPath, after, { mode: mode & 0o7777, uid, gid });
}

import { plainPath } from "../../core/errors/paths/plain-path.ts";
import { toResult } from "../../core/failure.ts";
import { relativeTo } from "../../core/projects/checkout.ts";
import type { CapturedError } from "../../core/protocol/capture.ts";
import { locate } from "../files/read-grant.ts";
import type { Root } from "../root.ts";
import { labelOf } from "./label.ts";

/** Tauri's address for a local file, which is http on Windows and Android, and the browser's own. */
const ADDRESS = /(?:asset:\/\/localhost\/|https?:\/\/asset\.localhost\/|file:\/\/)(?<path>[^\s"'`)]+)/;
const MISSING = /(?:ENOENT|No such file or directory)[^'"\n]{0,60}['"](?<path>[^'"\n]+)['"]/;

/** The file that an error's headline names, if that is inside the root. */
export async function namedFile(root: Root, headline: string): Promise<CapturedError["names"]> {
  const address = ADDRESS.exec(headline)?.groups?.path;
  const path = address ? plainPath(`file://${address.replace(/[.,:;]$/, "")}`) : MISSING.exec(headline)?.groups?.path;
  if (!path) return undefined;
  const found = await toResult(() => locate(root, path));
  if (found.ok) return { path: labelOf(found.value.path), exists: true };
  if (found.error.code !== "not_found") return undefined;
  const relative = relativeTo({ root: root.path, typedRoot: root.typedPath }, path);
  return { path: labelOf(relative ?? path), exists: false };
}

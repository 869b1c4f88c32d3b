import { isAbsolute } from "node:path";
import { isDependency } from "../../core/errors/paths/file-kinds.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { type Root, within } from "../root.ts";

const BUILT = /(?:^|\/)(?:dist|build|out|\.next|\.output)\/|[.-](?:min|bundle)\.[cm]?js$|(?:^|\/)bundle\.[cm]?js$/;

export function looksBuilt(path: string): boolean {
  return BUILT.test(path);
}

/** The root-relative path of a file that is the project's own code: inside the root, and no dependency or secret. */
export function ownPath(root: Root, absolute: string): string | undefined {
  if (!isAbsolute(absolute)) return undefined;
  const path = within(root.path, absolute) ?? within(root.typedPath, absolute);
  return path && !isDependency(path) && !isSecretPath(path) ? path : undefined;
}

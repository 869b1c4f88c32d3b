// The trace recorder loads this inside users' programs, so it imports nothing that reaches git or zod.

import { isAbsolute, relative, sep } from "node:path";
import { isDependency } from "../../core/errors/paths/file-kinds.ts";
import { isSecretPath } from "../files/secret-files.ts";
import type { Root } from "../root.ts";

const BUILT = /(?:^|\/)(?:dist|build|out|\.next|\.output)\/|[.-](?:min|bundle)\.[cm]?js$|(?:^|\/)bundle\.[cm]?js$/;

export function looksBuilt(path: string): boolean {
  return BUILT.test(path);
}

/** The path of an absolute `file` relative to `folder`, if it is inside that folder and not in a dependency. */
export function findProjectPath(folder: string, file: string): string | undefined {
  const path = relative(folder, file).replaceAll(sep, "/");
  const isInside = isAbsolute(file) && !isAbsolute(path) && !/^(?:\.\.(?:\/|$)|$)/.test(path);
  return isInside && !isDependency(path) ? path : undefined;
}

/** The root-relative path of a file that is the project's own code: inside the root, and no dependency or secret. */
export function findOwnPath(root: Root, file: string): string | undefined {
  const path = findProjectPath(root.path, file) ?? findProjectPath(root.typedPath, file);
  return path && !isSecretPath(path) ? path : undefined;
}

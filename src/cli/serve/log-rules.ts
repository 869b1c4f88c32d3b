import { realpath } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import { configPath } from "../../client/config.ts";
import { Failure, toResult } from "../../core/failure.ts";
import { locate } from "../../relay/files/read-grant.ts";
import { isSecretPath } from "../../relay/files/secret-files.ts";
import { type Root, relativeInside } from "../../relay/root.ts";

/** Gives the real path of a log, or nothing while it is missing. Throws if it may not be read. */
export type LogRule = (path: string) => Promise<string | undefined>;

/**
 * For --log, which may name any file, even one that git ignores. A path inside the root gets the relay's checks, since
 * the repository could make it a symlink.
 */
export function createUserLogRule(root: Root): LogRule {
  return async (path) => {
    if ((relativeInside(root.path, path) ?? relativeInside(root.typedPath, path)) === undefined)
      return resolveUnlessSecret(path);
    const found = await toResult(() => locate(root, path));
    if (found.ok) return found.value.realPath;
    if (found.error.code === "not_found") return undefined;
    throw new Failure(found.error.code, found.error.message);
  };
}

/** For files found in a log folder. The user did not name them, so symlinks are refused. */
export const folderLogRule: LogRule = async (path) => {
  const real = await resolveUnlessSecret(path);
  if (real === undefined || real === join(await realpath(dirname(path)), basename(path))) return real;
  throw new Failure("refused", `${path} is a link, so the relay will not read it.`);
};

async function resolveUnlessSecret(path: string): Promise<string | undefined> {
  const [real, config] = await Promise.all([path, configPath()].map((each) => realpath(each).catch(() => undefined)));
  const isSecret = [path, real ?? path].some((each) => each === config || isSecretPath(each.replaceAll(sep, "/")));
  if (!isSecret) return real;
  throw new Failure("refused", `${path} is a kind of file that holds secrets, so the relay will not read it.`);
}

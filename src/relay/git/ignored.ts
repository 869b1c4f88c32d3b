import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { Failure } from "../../core/failure.ts";
import { type Root, relativeInside } from "../root.ts";
import { git } from "./run.ts";
import { listTrackedFiles } from "./tracked.ts";

/** Whether git ignores a real path inside the root. Each nested repository or submodule judges its own part. */
export async function isIgnored(root: Root, path: string): Promise<boolean> {
  const top = root.repository ?? root.path;
  let inner = path;
  for (let folder = dirname(path); folder.length >= top.length; folder = dirname(folder)) {
    const isRepository = folder === top ? root.repository !== undefined : existsSync(join(folder, ".git"));
    if (!isRepository) continue;
    if (folder === top && (await listTrackedFiles(root))?.has(relativeInside(root.path, inner) ?? "")) return false;
    if (await ignores(folder, inner)) return true;
    inner = folder;
  }
  return false;
}

async function ignores(repository: string, path: string): Promise<boolean> {
  // The leading "./" keeps a name that starts with a colon from being read as pathspec magic.
  const name = `./${relative(repository, path).replaceAll(sep, "/")}`;
  // The index is checked separately, since check-ignore would read `[id]` as a glob and match another tracked file.
  const { status } = await git(repository, ["check-ignore", "--no-index", "-z", "--stdin"], { stdin: `${name}\0` });
  if (status > 1)
    throw new Failure("refused", "git could not say whether it ignores this file, so the relay will not read it.");
  if (status === 1) return false;
  const tracked = await git(repository, ["--literal-pathspecs", "ls-files", "--error-unmatch", "--", name]);
  return tracked.status !== 0;
}

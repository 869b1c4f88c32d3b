import { statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { hookCachePath } from "../../client/config-path.ts";
import { replacePrivateFile } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { parseJson } from "../../core/json.ts";
import type { Repository } from "../../core/projects/project.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import { gitValue } from "../../relay/git/run.ts";
import { type Root, requireReadable } from "../../relay/root.ts";

/** The cache also expires, to catch changes that the stamps miss, such as in a file that git's config includes. */
const FRESH_MS = 10 * 60 * 1000;
const GIT_FILES = ["config", "HEAD", "shallow"];

const Cached = z.object({
  repository: z.object({
    remote: z.optional(z.string()),
    rootCommit: z.optional(z.string()),
    folderId: z.string(),
    folderName: z.string(),
  }),
  /** The files that git's answer came from, each with its inode, size and change time. */
  stamps: z.array(z.object({ path: z.string(), stamp: z.string() })),
  at: z.number(),
});

/** `describeRepository`, cached until one of the files that git reads for it changes. */
export async function describeRepositoryCached(root: Root): Promise<Repository> {
  if (!root.repository) return describeRepository(root);
  const path = hookCachePath(`${root.id}.json`);
  const cached = parseJson(Cached, readIfThere(path));
  const isFresh = cached && Math.abs(Date.now() - cached.at) < FRESH_MS;
  if (isFresh && cached.stamps.every(({ path, stamp }) => readStamp(path) === stamp)) return cached.repository;

  await requireReadable(root);
  // Stamped first, so that a change made meanwhile shows at the next call.
  const stamps = (await listGitFiles(root.repository)).map((path) => ({ path, stamp: readStamp(path) }));
  const repository = await describeRepository(root);
  // A repository with neither is not cached: its first commit changes its identity, but none of those files.
  if (repository.remote || repository.rootCommit) {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 })
      .then(() => replacePrivateFile(path, JSON.stringify({ repository, stamps, at: Date.now() })))
      .catch(() => {});
  }
  return repository;
}

async function listGitFiles(repository: string): Promise<string[]> {
  const listed = await gitValue(repository, ["rev-parse", ...GIT_FILES.flatMap((name) => ["--git-path", name])]);
  // A worktree's `.git` is a file, which says whose worktree it is.
  const link = statSync(join(repository, ".git")).isFile() ? [".git"] : [];
  return [...(listed?.split("\n") ?? []), ...link, join(homedir(), ".gitconfig")].map((path) =>
    resolve(repository, path),
  );
}

function readStamp(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
}

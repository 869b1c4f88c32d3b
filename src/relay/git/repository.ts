import { basename } from "node:path";
import type { Repository } from "../../core/projects/project.ts";
import { normaliseRemote } from "../../core/projects/remote.ts";
import type { Root } from "../root.ts";
import { gitValue } from "./run.ts";

/** The facts that identify this checkout's project on any machine. */
export async function describeRepository({ id, path, repository }: Root): Promise<Repository> {
  const folder = { folderId: id, folderName: basename(repository ?? path) };
  if (!repository) return folder;
  const [url, rootCommit] = await Promise.all([readRemoteUrl(repository), readRootCommit(repository)]);
  return { ...folder, remote: url && normaliseRemote(url), rootCommit };
}

export async function readRemoteUrl(repository: string): Promise<string | undefined> {
  const names = (await gitValue(repository, ["remote"]))?.split("\n") ?? [];
  const name = names.includes("origin") ? "origin" : names[0];
  return name ? gitValue(repository, ["remote", "get-url", "--", name]) : undefined;
}

async function readRootCommit(repository: string): Promise<string | undefined> {
  // A shallow clone's oldest commit is not the root, only the place where its history was cut.
  if ((await gitValue(repository, ["rev-parse", "--is-shallow-repository"])) !== "false") return undefined;
  // First parents only, so that merging in an unrelated history does not change the answer.
  return gitValue(repository, ["rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"]).catch(() => undefined);
}

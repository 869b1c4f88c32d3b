import { join, relative } from "node:path";
import { PRIVATE } from "../core/accounts/private.ts";
import { type Config, editConfig, readKeyWorkspaceId } from "./config.ts";
import { chosenOrigin, getCredentials } from "./gateway.ts";
import { findMainRepository } from "./git-folder.ts";
import type { Edit } from "./jsonc-edit.ts";

// Which workspace a checkout's errors and fixes go to. A git worktree follows its repository.

export type Binding = NonNullable<Config["checkouts"]>[string];

/** A checkout's root, and the repository that holds it. */
export type CheckoutFolders = [root?: string | undefined, repository?: string | undefined];

export function findBinding(
  { checkouts }: Config,
  origin: string,
  [root, repository]: CheckoutFolders,
): Binding | undefined {
  if (!checkouts) return undefined;
  const folders = [root, repository].flatMap((folder) => (folder ? [folder, toMainFolder(folder, repository)] : []));
  // Another gateway's team of the same name is another team.
  return folders.map((folder) => checkouts[folder]).find((binding) => binding?.gateway === origin);
}

export function findBoundWorkspace(config: Config, folders: CheckoutFolders): string {
  return findBinding(config, chosenOrigin(config), folders)?.workspace ?? PRIVATE;
}

/** Call it once the team's key is stored. Returns the folder that was bound, which for a worktree is its repository. */
export async function bindCheckout(
  { path, repository }: { path: string; repository: string | undefined },
  binding: Binding,
): Promise<string> {
  const folder = toMainFolder(path, repository);
  await editConfig((config): Edit[] => {
    const team_id =
      binding.workspace === PRIVATE ? undefined : readKeyWorkspaceId(storedKey(config, binding.workspace));
    // A worktree's own entry would win over its repository's.
    const replaced: Edit[] = folder !== path && config.checkouts?.[path] ? [[["checkouts", path], undefined]] : [];
    return [[["checkouts", folder], { ...binding, team_id }], ...replaced];
  });
  return folder;
}

export function storedKey(config: Config, workspace: string): string | undefined {
  const { api_key, team_keys = {}, login } = getCredentials(config, chosenOrigin(config));
  if (workspace === PRIVATE || !login) return api_key?.trim() || undefined;
  return Object.hasOwn(team_keys, workspace) ? team_keys[workspace] : undefined;
}

/** For a folder of a worktree, the same folder of its repository. */
function toMainFolder(folder: string, repository: string | undefined): string {
  const main = repository && findMainRepository(repository);
  return main ? join(main, relative(repository, folder)) : folder;
}

import { join, relative } from "node:path";
import { PRIVATE } from "../core/accounts/private.ts";
import { type Config, editConfig } from "./config.ts";
import { chosenOrigin } from "./gateway.ts";
import { findMainRepository } from "./git-folder.ts";
import type { Edit } from "./jsonc-edit.ts";

// Which workspace a checkout's errors and fixes go to. A git worktree follows its repository.

type Binding = NonNullable<Config["checkouts"]>[string];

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

/** Returns the folder that was bound, which for a worktree is its repository. */
export async function bindCheckout(
  { path, repository }: { path: string; repository: string | undefined },
  binding: Binding,
): Promise<string> {
  const folder = toMainFolder(path, repository);
  await editConfig(({ checkouts = {} }): Edit[] => {
    // A worktree's own entry would win over its repository's.
    const replaced: Edit[] = folder !== path && checkouts[path] ? [[["checkouts", path], undefined]] : [];
    return [[["checkouts", folder], binding], ...replaced];
  });
  return folder;
}

/** For a folder of a worktree, the same folder of its repository. */
function toMainFolder(folder: string, repository: string | undefined): string {
  const main = repository && findMainRepository(repository);
  return main ? join(main, relative(repository, folder)) : folder;
}

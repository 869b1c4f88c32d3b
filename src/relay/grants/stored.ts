import { type Config, editConfig } from "../../client/config.ts";
import type { Root } from "../root.ts";
import { parseRunGrant } from "./run-grant.ts";

/** What the user's own config allows in one folder. */
export type StoredGrants = NonNullable<Config["grants"]>[string];

export function readStoredGrants({ grants = {} }: Config, root: Pick<Root, "path">): StoredGrants | undefined {
  return Object.hasOwn(grants, root.path) ? grants[root.path] : undefined;
}

/** Lets agents run a command in this folder from now on. False when they already could. */
export async function storeRunGrant(root: Root, text: string): Promise<boolean> {
  await parseRunGrant(root, text);
  let isNew = false;
  await editConfig((config) => {
    const { run = [] } = readStoredGrants(config, root) ?? {};
    isNew = !run.includes(text);
    const path = ["grants", root.path, "run"];
    return isNew ? [[path, [...run, text]]] : [];
  });
  return isNew;
}

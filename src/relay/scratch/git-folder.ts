import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { readFolder, unlessUnreadable } from "./entry.ts";
import { pause } from "./pause.ts";

/** What a linked work tree has of its own, and what it shares with the others. */
const OWN = /^(?:HEAD|index|sharedindex\..*)$/;
const COMMON = /^(?:refs|packed-refs|reftable|shallow|info)$/;
const WORK_TREE_SETTING = /^\s*(?:worktree|bare)\s*=.*$/gim;
const SETTINGS = "\n[core]\n\tfsmonitor = false\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n";

/** Gives a copy a .git with the real one's refs and index. It borrows the real objects, and stores new ones itself. */
export async function copyGitFolder(real: string, copy: string): Promise<void> {
  const own = resolve(real, readText(join(real, ".git"))?.replace(/^gitdir: /, "") ?? ".git");
  const common = resolve(own, readText(join(own, "commondir")) ?? "");
  const to = join(copy, ".git");
  mkdirSync(join(to, "objects", "info"), { recursive: true });
  writeFileSync(join(to, "objects", "info", "alternates"), `${join(common, "objects")}\n`);
  const config = readText(join(common, "config")) ?? "";
  writeFileSync(join(to, "config"), config.replace(WORK_TREE_SETTING, "") + SETTINGS);
  await copyMatching(own, to, OWN);
  await copyMatching(common, to, COMMON);
}

async function copyMatching(from: string, to: string, names: RegExp): Promise<void> {
  mkdirSync(to, { recursive: true });
  for (const child of readFolder(from).filter(({ name }) => names.test(name))) {
    await pause();
    const [real, copy] = [join(from, child.name), join(to, child.name)];
    if (child.isDirectory()) await copyMatching(real, copy, /(?<!\.lock)$/);
    else if (child.isFile()) unlessUnreadable(() => copyFileSync(real, copy));
  }
}

function readText(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8").trim();
  } catch {
    // It is missing, or a folder.
    return undefined;
  }
}

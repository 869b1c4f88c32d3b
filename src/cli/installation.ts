import { basename } from "node:path";
import { fileURLToPath } from "node:url";

// Every chunk of the bundle lies directly in dist/.
export const PACKAGE_ROOT = fileURLToPath(new URL("..", import.meta.url));
export const CLI_PATH = fileURLToPath(new URL("cli.js", import.meta.url));

/** How another program starts us. In full, since an editor's PATH is not the shell's. */
export function selfLaunch(): [string, ...string[]] {
  return [process.execPath, CLI_PATH];
}

/** How this user can run us again. In a clone there is no `dejabug` on PATH. */
export function selfCommand(): string {
  return basename(process.argv[1] ?? "") === "dejabug" ? "dejabug" : `node ${quoted(CLI_PATH)}`;
}

export function quoted(word: string): string {
  if (/^[\w@%+=:,./\\-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { isSea } from "node:sea";
import { fileURLToPath } from "node:url";
import { Failure } from "../core/failure.ts";
import { singleQuote } from "../core/text/shell.ts";

// Every chunk of the bundle lies directly in dist/.
export const PACKAGE_ROOT = fileURLToPath(new URL("..", import.meta.url));
const CLI_PATH = fileURLToPath(new URL("cli.js", import.meta.url));

/** The command by which another program starts us. Its paths are absolute, as an editor's PATH is not the shell's. */
export function selfLaunch(): [string, ...string[]] {
  return isSea() ? [process.execPath] : [process.execPath, CLI_PATH];
}

/** How this user can run us again. In a clone there is no `dejabug` on PATH. */
export function selfCommand(): string {
  // A name with no folder was found on PATH, and will be again.
  if (isSea()) return quoteForShell(basename(process.argv0) === process.argv0 ? process.argv0 : process.execPath);
  return basename(process.argv[1] ?? "") === "dejabug" ? "dejabug" : `node ${quoteForShell(CLI_PATH)}`;
}

/** How this user can start a gateway, in words that follow "with". */
export function howToHost(): string {
  return isFullPackage() ? `\`${selfCommand()} gateway\`` : "`npm start` in a clone of Dejabug's repository";
}

function isFullPackage(): boolean {
  return existsSync(join(PACKAGE_ROOT, "wrangler.toml"));
}

/** A gateway's tarball and the single executable leave out whatever hosts a gateway, so import that after this. */
export function requireFullPackage(command: string): void {
  if (isFullPackage()) return;
  const why = `\`dejabug ${command}\` needs the full package, and this install has only what connects to a gateway.`;
  const remedy = "Run it from a clone of Dejabug's repository: docs/hosting.md there says how.";
  throw new Failure("unsupported", `${why} ${remedy}`);
}

export function quoteForShell(word: string): string {
  if (/^[\w@%+=:,./\\-]+$/.test(word)) return word;
  return process.platform === "win32" ? `"${word}"` : singleQuote(word);
}

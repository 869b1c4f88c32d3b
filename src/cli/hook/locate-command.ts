import { homedir } from "node:os";
import { isAbsolute, normalize, resolve, sep } from "node:path";
import { type Step, tryParseCommandLine } from "../../relay/grants/command-line.ts";
import { findRootAround, type Root, tryRealPath } from "../../relay/root.ts";
import type { Command } from "../../relay/run/command.ts";
import { NothingToReport, type ShellEvent } from "./event.ts";

const CHANGES_FOLDER = /^(?:cd|pushd|popd|chdir|set-location|push-location|sl)$/;

/** The checkout that a command ran in, and the command as the relay and `dejabug run` name it. */
export function locateCommand(event: ShellEvent, steps: Step[]): { root: Root; command: Command } {
  const folder = findWorkingFolder(event, steps);
  const root = findRootAround(folder);
  const cwd = tryRealPath(folder) ?? folder;
  const line = tryParseCommandLine(event.line);
  const [file, ...args] = line && !line.needsShell ? line.argv : [];
  if (line && file) return { root, command: { argv: [file, ...args], cwd, env: line.env } };
  const rest = event.line.trim().replace(/^cd\s[^&]+&&\s*| 2>&1$/g, "");
  return { root, command: { argv: ["/bin/sh", "-c", rest], cwd, env: {} } };
}

/**
 * The folder that the command ran in. Throws if a `cd` cannot be followed, since a wrong guess could send errors to
 * another workspace.
 */
function findWorkingFolder({ cwd, exitCode }: ShellEvent, [first, ...rest]: Step[]): string {
  if (!isAbsolute(cwd)) throw new NothingToReport("The event names no folder.");
  const unknown = (): NothingToReport =>
    new NothingToReport("The command changes folder in a way that cannot be followed.");
  if (rest.some(({ program }) => CHANGES_FOLDER.test(program))) throw unknown();
  if (!first || !CHANGES_FOLDER.test(first.program)) return cwd;
  const [, typed, extra] = first.argv;
  if (!typed || extra || /^-|[$`*?]/.test(typed)) throw unknown();

  const target = normalize(typed.replace(/^~(?=\/|$)/, homedir)).replace(/(?<=.)[/\\]$/, "");
  // After a success, the event may name the folder that the command has moved to.
  if (exitCode === 0 && !isAbsolute(target)) {
    const name = target.replace(/^(?:\.\.(?:[/\\]|$))+/, "");
    if (name === "") throw unknown();
    if (cwd.endsWith(sep + name)) {
      if (resolve(cwd, target) !== cwd && tryRealPath(resolve(cwd, target))) throw unknown();
      return cwd;
    }
  }
  return resolve(cwd, target);
}

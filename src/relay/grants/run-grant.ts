import { isAbsolute, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../core/failure.ts";
import { locate } from "../files/read-grant.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { parseCommandLine } from "./command-line.ts";
import { folderIn, withoutInspectFlags } from "./requested.ts";

/** `test:unit` is a script's name, so a scheme counts only before a slash or when a runtime would load from it. */
const ELSEWHERE =
  /^\s*(?:~|[a-z][\w+.-]*:[/\\]|(?:file|data|blob|node|npm|jsr|git|github|gitlab|bitbucket|gist|link|https?):)/i;

/** One `--allow-run`. */
export interface RunGrant {
  text: string;
  command: Command;
  /** It ended in `*`. */
  takesMore: boolean;
}

export async function parseRunGrant(root: Root, text: string): Promise<RunGrant> {
  try {
    const { folder, env, argv, needsShell } = parseCommandLine(text);
    if (needsShell) {
      throw new Failure("invalid_argument", "It is run without a shell. Put it in a script, and allow that.");
    }
    const takesMore = argv.at(-1) === "*";
    const [file, ...args] = takesMore ? argv.slice(0, -1) : argv;
    if (!file) throw new Failure("invalid_argument", "For any command at all, use --allow-all.");
    const cwd = await folderIn(root, folder ?? ".");
    return { text, takesMore, command: { argv: withoutInspectFlags([file, ...args]), cwd, env } };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new Failure("invalid_argument", `--allow-run cannot take "${text}". ${error.message}`);
  }
}

/** The arguments by which a command goes beyond a grant's own, or undefined when the grant is not for it at all. */
export function extraArguments({ command: granted, takesMore }: RunGrant, command: Command): string[] | undefined {
  const extra = command.argv.slice(granted.argv.length);
  const start = { ...command, argv: command.argv.slice(0, granted.argv.length) };
  return isDeepStrictEqual(start, granted) && (takesMore || extra.length === 0) ? extra : undefined;
}

/** Why a `*` does not admit this argument, if it does not. */
export async function objectionTo(root: Root, cwd: string, argument: string): Promise<string | undefined> {
  // pytest and compilers read more flags from `@file`, and cargo takes `+toolchain`.
  if (/^\s*[-@+]/.test(argument)) return "is a flag";
  if (/^[\w.-]+\s*[:+?!]*=/.test(argument)) return "is a setting";
  if (ELSEWHERE.test(argument)) return "is a URL, or a path outside the project's folder";

  // A path can be part of an argument, as in `tests/a.py::test_b` or `a.js,b.js`.
  for (const part of new Set([argument, ...argument.split(/::|[,=\s{}]/)])) {
    const path = part.replaceAll("\\", "/");
    // `link/..` is the root to us, and the parent of wherever the link leads to the program.
    if (/(?:^|\/)\.\.(?:\/|$)/.test(path.replace(/^(?:\.\.(?:\/|$))+/, ""))) return "has .. inside a path";
    const refusal = await locate(root, isAbsolute(path) ? path : resolve(cwd, path)).then(
      () => undefined,
      (error: unknown) => (error instanceof Failure && error.code === "not_found" ? undefined : error),
    );
    if (refusal) return "names a secret file, or a path outside the project's folder";
  }
  return undefined;
}

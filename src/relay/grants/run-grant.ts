import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../core/failure.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { parseCommandLine } from "./command-line.ts";
import { resolveFolder, withoutInspectFlags } from "./request.ts";

/** One `--allow-run`, or one command given to `dejabug allow`. */
export interface RunGrant {
  text: string;
  command: Command;
  /** It ends in `*`, so more arguments may follow. */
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
    if (!file)
      throw new Failure("invalid_argument", "To allow any command at all, use --allow-all or `dejabug allow --all`.");
    const cwd = await resolveFolder(root, folder ?? ".");
    return { text, takesMore, command: { argv: withoutInspectFlags([file, ...args]), cwd, env } };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    throw new Failure("invalid_argument", `"${text}" cannot be allowed. ${error.message}`);
  }
}

/** The arguments that a command adds to a grant's own. Undefined when the grant is not for this command. */
export function findExtraArguments({ command: granted, takesMore }: RunGrant, command: Command): string[] | undefined {
  const extra = command.argv.slice(granted.argv.length);
  const start = { ...command, argv: command.argv.slice(0, granted.argv.length) };
  return isDeepStrictEqual(start, granted) && (takesMore || extra.length === 0) ? extra : undefined;
}

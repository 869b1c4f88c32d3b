import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createContext, Script } from "node:vm";
import { Failure, messageOf } from "../../core/failure.ts";
import { isAbsolutePath } from "../../core/projects/checkout.ts";
import { FileFinder } from "../files/file-finder.ts";
import { locate } from "../files/read-grant.ts";
import { type Root, within } from "../root.ts";
import type { BreakpointSpec } from "./breakpoint.ts";
import { ownPath } from "./own-code.ts";
import type { SourceLines } from "./source-lines.ts";

const MATCH_MS = 100;

/** Which files a breakpoint is for. */
export type Placement = Pick<BreakpointSpec, "label" | "covers" | "file" | "line">;

/** `cwd` is where the command runs. Only the project's own code can hold a breakpoint. */
export async function inFile(
  root: Root,
  cwd: string,
  sources: SourceLines,
  asked: string,
  line: number,
): Promise<Placement> {
  // A path that points outside is refused as it stands, rather than matched to a file of the same name.
  if (isAbsolutePath(asked) || asked.split(/[\\/]/).includes("..")) {
    await locate(root, isAbsolutePath(asked) ? asked : join(cwd, asked));
  }
  const { path } = await new FileFinder(root, within(root.path, cwd)).find({ file: asked });
  if (!ownPath(root, join(root.path, path))) {
    throw new Failure(
      "refused",
      `${path} is in a dependency. Stop on the line of the project's own code that calls it.`,
    );
  }
  const count = (await sources.of(path))?.length ?? line;
  if (line > count)
    throw new Failure("invalid_argument", `There is no line ${line} in ${path}, which ends at line ${count}.`);
  return { label: path, file: path, line, covers: (other) => other.normalize() === path.normalize() };
}

/** The pattern is tried on each own file's `file:` URL and absolute path. */
export function byPattern(root: Root, urlRegex: string, line: number): Placement {
  const pattern = compile(urlRegex);
  // In a context of its own, since only that can be interrupted if the pattern backtracks without end.
  const context = createContext({ pattern, spellings: [] });
  const test = new Script("spellings.some((spelling) => pattern.test(spelling))");
  let isTooSlow = false;

  const covers = (path: string): boolean => {
    const file = join(root.path, path);
    context.spellings = [pathToFileURL(file).href, file];
    try {
      return !isTooSlow && test.runInContext(context, { timeout: MATCH_MS }) === true;
    } catch {
      isTooSlow = true;
      return false;
    }
  };
  return { label: `/${urlRegex}/`, line, covers };
}

function compile(urlRegex: string): RegExp {
  try {
    return new RegExp(urlRegex);
  } catch (error) {
    throw new Failure("invalid_argument", `urlRegex is not valid. ${messageOf(error)}.`);
  }
}

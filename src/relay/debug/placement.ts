import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { setFlagsFromString } from "node:v8";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { isAbsolutePath } from "../../core/projects/checkout.ts";
import { FileFinder } from "../files/file-finder.ts";
import { locate } from "../files/read-grant.ts";
import { type Root, relativeInside } from "../root.ts";
import type { BreakpointSpec } from "./breakpoint.ts";
import { findOwnPath } from "./own-code.ts";
import type { SourceLines } from "./source-lines.ts";
import { VisibleFiles } from "./visible-files.ts";

const LINEAR: string = "l";

/** Which files a breakpoint is for. */
export type Placement = Pick<BreakpointSpec, "label" | "covers" | "file" | "line">;

/** `cwd` is where the command runs. Only the project's own code can hold a breakpoint. */
export async function placeInFile(
  root: Root,
  cwd: string,
  sources: SourceLines,
  asked: string,
  line: number,
): Promise<Placement> {
  // A path outside the root is refused, and not matched to a project file of the same name.
  if (isAbsolutePath(asked) || asked.split(/[\\/]/).includes("..")) {
    await locate(root, isAbsolutePath(asked) ? asked : join(cwd, asked));
  }
  const { path } = await new FileFinder(root, relativeInside(root.path, cwd)).find({ file: asked });
  if (!findOwnPath(root, join(root.path, path))) {
    const advice = "Stop on the line of the project's own code that calls it.";
    throw new Failure("refused", `${path} is in a dependency. ${advice}`);
  }
  if (!(await new VisibleFiles(root).has(path)))
    throw new Failure("refused", `${path} is ignored by git, so the relay will not show its variables.`);
  const count = (await sources.read(path))?.length ?? line;
  if (line > count)
    throw new Failure("invalid_argument", `There is no line ${line} in ${path}, which ends at line ${count}.`);
  return { label: path, file: path, line, covers: (other) => other.normalize() === path.normalize() };
}

/** The pattern is tried on each own file's `file:` URL and absolute path. */
export function placeByPattern(root: Root, urlRegex: string, line: number): Placement {
  const pattern = compile(urlRegex);
  const covers = (path: string): boolean => {
    const file = join(root.path, path);
    return pattern.test(pathToFileURL(file).href) || pattern.test(file);
  };
  return { label: `/${urlRegex}/`, line, covers };
}

/** Uses V8's non-backtracking engine, so that no pattern can stall the relay. */
function compile(urlRegex: string): RegExp {
  setFlagsFromString("--enable-experimental-regexp-engine");
  try {
    return new RegExp(urlRegex, LINEAR);
  } catch (error) {
    const hint = "Look-aheads and back-references are not supported.";
    throw new Failure("invalid_argument", `urlRegex cannot be used. ${getErrorMessage(error)}. ${hint}`);
  }
}

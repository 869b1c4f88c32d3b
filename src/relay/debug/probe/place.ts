import { parsePath } from "../../../core/debug/path.ts";
import { Failure } from "../../../core/failure.ts";
import type { ProbeSpec } from "../../../core/protocol/debugging.ts";
import type { Root } from "../../root.ts";
import { Breakpoint } from "../breakpoint.ts";
import { canReadResults, findFunction } from "../functions/find.ts";
import { inFile } from "../placement.ts";
import type { SourceLines } from "../source-lines.ts";
import type { Probe } from "./findings.ts";

/** Finds the line or the function that a probe names. `cwd` is where the command runs. */
export async function placeProbe(
  root: Root,
  cwd: string,
  sources: SourceLines,
  id: string,
  { file, line, function: name, condition, expressions = [], whole }: ProbeSpec,
): Promise<Probe> {
  for (const path of whole ?? []) parsePath(path);
  const common = { id, condition: condition || undefined };
  const asked = file === undefined ? undefined : await inFile(root, cwd, sources, file, line ?? 1);
  if (!name) {
    if (asked && line) return { breakpoint: new Breakpoint({ ...asked, ...common }), expressions, whole };
    throw new Failure("invalid_argument", "A probe needs a file and a line, or a function.");
  }

  const { path, definition } = await findFunction(root, name, asked?.file, line);
  const placement = await inFile(root, root.path, sources, path, definition.start.line);
  if (!canReadResults(path)) return { breakpoint: new Breakpoint({ ...placement, ...common }), expressions, whole };
  return {
    breakpoint: new Breakpoint({ ...placement, ...common, function: definition }),
    exit: new Breakpoint({ ...placement, id: `${id}-exit`, function: definition, isAtReturn: true }),
    expressions,
    whole,
  };
}

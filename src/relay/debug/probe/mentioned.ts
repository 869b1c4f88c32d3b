import { parsePath } from "../../../core/debug/path.ts";
import type { Frame } from "../debuggee.ts";
import type { SourceLines } from "../source-lines.ts";
import type { Probe } from "./findings.ts";

/** The names whose values a probe at `place` is most wanted for, first to last. */
export async function listMentioned(
  { breakpoint: { spec }, whole = [] }: Probe,
  place: Pick<Frame, "path" | "line">,
  sources: SourceLines,
): Promise<Set<string>> {
  const { function: definition } = spec;
  const inCode = definition
    ? await sources.mentionedBetween(place.path, definition.start.line, definition.lastLine)
    : await sources.mentioned(place);
  return new Set([...whole.flatMap((path) => parsePath(path).slice(0, 1)), ...inCode]);
}

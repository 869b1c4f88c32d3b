import * as z from "zod";
import type { Definition, Source } from "../core/protocol/evidence.ts";
import { measureLine, numberLines } from "../core/text/lines.ts";
import { shorten } from "../core/text/printable.ts";

const LINE_CHARS = 300;
/** The innermost frame usually holds the bug. Its callers are there to say how it was reached. */
const REACH = { first: 20, others: 6 };

export const SourceWindow = z.object({
  path: z.string(),
  guessed_from: z.string().optional(),
  line: z.number().optional(),
  start_line: z.number(),
  end_line: z.number(),
  code: z.string(),
});
export type SourceWindow = z.infer<typeof SourceWindow>;

export const DefinitionWindow = z.object({ name: z.string(), path: z.string(), code: z.string() });
export type DefinitionWindow = z.infer<typeof DefinitionWindow>;

/** Shows the start of each definition, in whole lines, within `budget` characters in all. */
export function fitDefinitions(definitions: Definition[], budget: number): DefinitionWindow[] {
  return definitions.flatMap(({ name, path, startLine, lines }) => {
    let left = budget / definitions.length;
    const shown: string[] = [];
    for (const line of lines.map((each) => shorten(each, LINE_CHARS))) {
      left -= measureLine(line);
      if (left >= 0) shown.push(line);
    }
    return shown.length > 0 ? { name, path, code: numberLines(shown, startLine) } : [];
  });
}

/** Shows each source around its failing line, in whole lines, within `budget` characters in all. */
export function fitSources(sources: Source[], budget: number): SourceWindow[] {
  let left = budget;
  return sources.map((source, index) => {
    const lines = source.lines.map((line) => shorten(line, LINE_CHARS));
    const centre = (source.failingLine ?? source.foundLine ?? source.startLine) - source.startLine;
    const reach = index === 0 ? REACH.first : REACH.others;
    const share = index === 0 && sources.length > 1 ? left * 0.6 : left / (sources.length - index);

    const slice = (radius: number): string[] => lines.slice(Math.max(centre - radius, 0), centre + radius + 1);
    const cost = (radius: number): number => slice(radius).reduce((sum, line) => sum + measureLine(line), 0);
    let radius = 0;
    while (radius < reach && cost(radius + 1) <= share) radius++;
    left -= cost(radius);

    const startLine = source.startLine + Math.max(centre - radius, 0);
    return {
      path: source.path,
      guessed_from: source.guessedFrom,
      line: source.failingLine,
      start_line: startLine,
      end_line: startLine + slice(radius).length - 1,
      code: numberLines(slice(radius), startLine, source.failingLine),
    };
  });
}

import { structuredPatch } from "diff";

/** Past this many differing lines, comparing costs more than the diff is worth. */
const MAX_EDIT_LENGTH = 400;

interface Options {
  context?: number;
  /** Where the texts start in their file. */
  startLine?: number;
}

/** In the form that `git apply` takes. Undefined when the texts are equal, or too unlike. */
export function unifiedDiff(path: string, before: string, after: string, options: Options = {}): string | undefined {
  const { context = 3, startLine = 1 } = options;
  const patch = structuredPatch(path, path, before, after, "", "", { context, maxEditLength: MAX_EDIT_LENGTH });
  if (!patch?.hunks.length) return undefined;
  const range = (start: number, lines: number): string => `${start + startLine - (lines === 0 ? 2 : 1)},${lines}`;
  const hunks = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
    ...lines,
  ]);
  return [`--- a/${path}`, `+++ b/${path}`, ...hunks, ""].join("\n");
}

/** The lines that a diff removes and adds, each after its sign. */
export function changedLines(diff: string): string[] {
  return diff.split(/\r?\n/).filter((line) => /^[-+]/.test(line) && !/^(?:---|\+\+\+) \S/.test(line));
}

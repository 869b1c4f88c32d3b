import { structuredPatch } from "diff";

/** Past this many differing lines, comparing costs more than the diff is worth. */
const MAX_EDIT_LENGTH = 400;

/**
 * A diff that `git apply` accepts. A side is undefined where the file is absent. There is none for texts that are
 * equal, or too different. `startLine` is where the texts start in their file.
 */
export function unifiedDiff(
  path: string,
  before: string | undefined,
  after: string | undefined,
  { context = 3, startLine = 1 }: { context?: number; startLine?: number } = {},
): string | undefined {
  const options = { context, maxEditLength: MAX_EDIT_LENGTH };
  const patch = structuredPatch(path, path, before ?? "", after ?? "", "", "", options);
  if (!patch?.hunks.length) return undefined;
  const range = (start: number, lines: number): string =>
    `${start + startLine - (lines === 0 ? 2 : 1)}${lines === 1 ? "" : `,${lines}`}`;
  const hunks = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
    ...lines,
  ]);
  const toHeaderName = (side: string, text: string | undefined): string =>
    text === undefined ? "/dev/null" : `${side}/${path}${path.includes(" ") ? "\t" : ""}`;
  return [`--- ${toHeaderName("a", before)}`, `+++ ${toHeaderName("b", after)}`, ...hunks, ""].join("\n");
}

/** The lines that a diff removes and adds, each after its sign. */
export function listDiffLines(diff: string): string[] {
  return diff.split(/\r?\n/).filter((line) => /^[-+]/.test(line) && !/^(?:---|\+\+\+) \S/.test(line));
}

export function listPatchedFiles(diff: string): string[] {
  const headers = diff.matchAll(/^(?:--- a\/|\+\+\+ b\/|diff --git a\/.* b\/)([^\t\n]+)/gm);
  return [...new Set([...headers].flatMap(([, path]) => path ?? []))];
}

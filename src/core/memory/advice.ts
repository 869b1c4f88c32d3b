import { digest } from "../digest.ts";
import { changedLines, unifiedDiff } from "../fixes/diff.ts";
import type { FixText } from "./events.ts";

type Advice = Pick<FixText, "text" | "diff" | "edits">;

/** A fix as one text: its words, then the lines that it changes. A failed fix is kept in this form. */
export function adviceOf(fix: Advice): string {
  return [fix.text, ...linesChangedBy(fix)].join("\n");
}

/** Whether a fix is one of the earlier ones again. Wording varies, so the change or the command decides. */
export function repeats(fix: Advice & { command?: string | undefined }, earlier: (string | Advice)[]): boolean {
  const changed = linesChangedBy(fix).map(squeezed);
  const added = changed.filter((line) => line.startsWith("+")).map((line) => line.slice(1));
  return earlier.some((each) => {
    const text = typeof each === "string" ? each : adviceOf(each);
    const lines = text
      .split("\n")
      .filter((line) => !line.startsWith("```"))
      .map(squeezed);
    // Somebody's own report may be a diff, or just the code that they wrote.
    if (changed.length > 0) return isSame(changedLines(text).map(squeezed), changed) || isSame(lines, added);
    if (fix.command) return lines.some((line) => line.replace(/^(?:\$|run:?)|`/gi, "") === squeezed(fix.command ?? ""));
    return squeezed(text).includes(squeezed(fix.text));
  });
}

export function isSameFix(a: Advice, b: Advice): boolean {
  const [first, second] = [a, b].map((fix) => linesChangedBy(fix).map(squeezed));
  return first?.length && second?.length ? isSame(first, second) : adviceOf(a) === adviceOf(b);
}

/** Equal for fixes that change the same lines. */
export function digestChange(fix: Advice): string {
  return digest(linesChangedBy(fix).map(squeezed).toSorted().join("\n"));
}

/** Whether `part` changes only some of the lines that `whole` does, and in the same files. */
export function isPartOfFix(part: Advice, whole: Advice): boolean {
  const [ours = [], theirs = []] = [part, whole].map((fix) => linesChangedBy(fix).map(squeezed));
  if (ours.length === 0 || ours.length >= theirs.length) return false;
  const left = new Map<string, number>();
  for (const line of theirs) left.set(line, (left.get(line) ?? 0) + 1);
  for (const line of ours) left.set(line, (left.get(line) ?? 0) - 1);
  const files = new Set(filesChangedBy(whole));
  return [...left.values()].every((count) => count >= 0) && filesChangedBy(part).every((file) => files.has(file));
}

/** What a relay can look for: the fix's own diff, or its text when somebody reported one. */
export function patchOf({ text, diff }: Advice): string | undefined {
  return diff ?? (/^@@ -\d/m.test(text) ? `${text.replace(/^```.*\n?/gm, "").trimEnd()}\n` : undefined);
}

/** A fix's change as a diff. One that is made from edits does not know its line numbers. */
export function diffOf({ diff, edits = [] }: Advice): string {
  if (diff) return diff;
  return edits
    .map(({ file, old_string, new_string }) => unifiedDiff(file, `${old_string}\n`, `${new_string}\n`) ?? "")
    .join("");
}

function linesChangedBy(fix: Advice): string[] {
  return changedLines(diffOf(fix));
}

function filesChangedBy(fix: Advice): string[] {
  return diffOf(fix).match(/^\+\+\+ \S.*/gm) ?? [];
}

function squeezed(text: string): string {
  return text.replace(/\s+/g, "");
}

function isSame(a: string[], b: string[]): boolean {
  return b.length > 0 && a.filter(Boolean).toSorted().join("\n") === b.filter(Boolean).toSorted().join("\n");
}

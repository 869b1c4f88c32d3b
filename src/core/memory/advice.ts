import { digest } from "../digest.ts";
import { listDiffLines, unifiedDiff } from "../fixes/diff.ts";
import type { FixText } from "./events.ts";

type FixContent = Pick<FixText, "text" | "diff" | "edits">;

/** A fix as one text: its words, then the lines that it changes. A failed fix is kept in this form. */
export function formatFix(fix: FixContent): string {
  return [fix.text, ...listChangedLines(fix)].join("\n");
}

/** Whether a fix is one of the earlier ones again. Wording varies, so the change or the command decides. */
export function repeatsEarlierFix(
  fix: FixContent & { command?: string | undefined },
  earlier: (string | FixContent)[],
): boolean {
  const changed = listChangedLines(fix).map(removeWhitespace);
  const added = changed.filter((line) => line.startsWith("+")).map((line) => line.slice(1));
  return earlier.some((each) => {
    const text = typeof each === "string" ? each : formatFix(each);
    const unfenced = text.split("\n").filter((line) => !line.startsWith("```"));
    const lines = unfenced.map(removeWhitespace);
    // A person's report may be a diff, or just the code that they wrote.
    if (changed.length > 0)
      return hasSameLines(listDiffLines(text).map(removeWhitespace), changed) || hasSameLines(lines, added);
    if (fix.command)
      return lines.some((line) => line.replace(/^(?:\$|run:?)|`/gi, "") === removeWhitespace(fix.command ?? ""));
    return removeWhitespace(text).includes(removeWhitespace(fix.text));
  });
}

export function isSameFix(a: FixContent, b: FixContent): boolean {
  const [first, second] = [a, b].map((fix) => listChangedLines(fix).map(removeWhitespace));
  return first?.length && second?.length ? hasSameLines(first, second) : formatFix(a) === formatFix(b);
}

/** Equal for fixes that change the same lines. */
export function digestChange(fix: FixContent): string {
  return digest(listChangedLines(fix).map(removeWhitespace).toSorted().join("\n"));
}

/** Whether `part` changes only some of the lines that `whole` does, and in the same files. */
export function isPartOfFix(part: FixContent, whole: FixContent): boolean {
  const [ours = [], theirs = []] = [part, whole].map((fix) => listChangedLines(fix).map(removeWhitespace));
  if (ours.length === 0 || ours.length >= theirs.length) return false;
  const left = new Map<string, number>();
  for (const line of theirs) left.set(line, (left.get(line) ?? 0) + 1);
  for (const line of ours) left.set(line, (left.get(line) ?? 0) - 1);
  const files = new Set(listChangedFiles(whole));
  return [...left.values()].every((count) => count >= 0) && listChangedFiles(part).every((file) => files.has(file));
}

/** The patch that a relay can look for in a checkout: the fix's diff, or its text if that is a diff. */
export function findPatch({ text, diff }: FixContent): string | undefined {
  return diff ?? (/^@@ -\d/m.test(text) ? `${text.replace(/^```.*\n?/gm, "").trimEnd()}\n` : undefined);
}

/** A fix's change as a diff. One that is made from edits does not know its line numbers. */
export function buildDiff({ diff, edits = [] }: FixContent): string {
  if (diff) return diff;
  return edits
    .map(({ file, old_string, new_string }) => unifiedDiff(file, `${old_string}\n`, `${new_string}\n`) ?? "")
    .join("");
}

function listChangedLines(fix: FixContent): string[] {
  return listDiffLines(buildDiff(fix));
}

function listChangedFiles(fix: FixContent): string[] {
  return buildDiff(fix).match(/^\+\+\+ \S.*/gm) ?? [];
}

function removeWhitespace(text: string): string {
  return text.replace(/\s+/g, "");
}

function hasSameLines(a: string[], b: string[]): boolean {
  return b.length > 0 && a.filter(Boolean).toSorted().join("\n") === b.filter(Boolean).toSorted().join("\n");
}

const LEAD_IN = /^(?:(?:i |just )?(?:run|ran):? )?[`$ ]*(?:sudo )?/i;

const ACTIONS: readonly RegExp[] = [
  /^(?:npm|pnpm|yarn|bun) (?:i|ci|install|rebuild)\b/,
  /^(?:python3? -m )?(?:pip3?|pipx|uv pip|uv|poetry|pipenv|conda) (?:install|sync)\b/,
  /^(?:apt|apt-get|brew|dnf|yum|winget|choco|gem|bundle|composer|cargo|go|nvm) install\b/,
  /^(?:docker(?:[ -]compose)?|systemctl|brew services|service \S+) (?:up|start|restart)\b/,
  /^(?:re)?(?:start|install)(?:ed)? (?:the |your |local )*(?:\S+ )?(?:server|service|daemon|database|dependencies)\W*$/i,
];

/** An action can never be demoted by the error coming back, so anything doubtful is taken for code. */
export function guessFixKind(text: string): FixText["kind"] {
  const command = text.trim().replace(LEAD_IN, "");
  const standsAlone = !/\n|\b(?:and|then)\b/.test(command);
  return standsAlone && ACTIONS.some((action) => action.test(command)) ? "action" : "code";
}

import type { FC } from "hono/jsx";
import { listDiffLines } from "../../../../core/fixes/diff.ts";
import { buildDiff } from "../../../../core/memory/advice.ts";
import type { FixText } from "../../../../core/memory/events.ts";
import { printable, shorten } from "../../../../core/text/printable.ts";
import { formatCount } from "../format.ts";

/** More than any fix that was made here. An imported one can be longer. */
const MAX = { chars: 20_000, lines: 600 };
const HUNK = /^@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})/;
const FILE = /^(?:---|\+\+\+) (\S.*)/;
const GIT_HEADER = /^(?:diff --git |index [0-9a-f]+\.\.)/;

interface Line {
  kind: "file" | "gap" | "added" | "removed" | "same";
  text: string;
  number?: number | undefined;
}

/** Where a diff starts inside a fix that was reported as one text. */
const DIFF_START = /^(?:```(?:diff|patch)$|diff --git |--- \S.*\n\+\+\+ \S|@@ -\d)/m;

/** A fix's words and its change. */
export const FixBody: FC<{ fix: FixText }> = ({ fix }) => (
  <div class="fix-body">
    <Advice text={fix.text} />
    <Diff diff={buildDiff(fix)} isNumbered={Boolean(fix.diff)} />
  </div>
);

/** Words that may end in a change: a pasted diff, or the changed lines that memory keeps of a past fix. */
export const Advice: FC<{ text: string }> = ({ text: stored }) => {
  const text = printable(shorten(stored, MAX.chars));
  const start = DIFF_START.exec(text)?.index ?? findChangedLines(text);
  const words = text.slice(0, start).trimEnd();
  return (
    <>
      {words && <p class="prose">{words}</p>}
      <Diff diff={text.slice(start).replace(/^```.*\n?/gm, "")} isNumbered />
    </>
  );
};

/** Without an added line, lines that start with a dash are a list. */
function findChangedLines(text: string): number {
  const lines = text.split("\n");
  const changed = lines.slice(lines.findLastIndex((line) => listDiffLines(line).length === 0) + 1);
  return text.length - (changed.some((line) => line.startsWith("+")) ? changed.join("\n").length : 0);
}

/** Signs as well as colours tell its lines apart. */
const Diff: FC<{ diff: string; isNumbered: boolean }> = ({ diff, isNumbered }) => {
  if (diff.trim() === "") return null;
  const lines = parseDiff(printable(shorten(diff, MAX.chars)).trimEnd());
  const hasNumbers = isNumbered && lines.some(({ number }) => number);
  return (
    <div class="diff">
      {lines.slice(0, MAX.lines).map(({ kind, text, number }) =>
        kind === "file" || kind === "gap" ? (
          <div class={kind}>{text}</div>
        ) : (
          <div class={kind}>
            {hasNumbers && <span class="number">{number}</span>}
            <span class="sign">{text[0]}</span>
            <code>{text.slice(1)}</code>
          </div>
        ),
      )}
      {lines.length > MAX.lines && <div class="gap">{formatCount(lines.length - MAX.lines, "more line")}</div>}
    </div>
  );
};

/** Lenient, since people edit diffs by hand and leave the counts wrong. A removed line has its old number. */
function parseDiff(diff: string): Line[] {
  const rows = diff.split("\n");
  const lines: Line[] = [];
  let next: { old: number; now: number } | undefined;
  for (let at = 0; at < rows.length; at++) {
    const text = rows[at] ?? "";
    const [before, after] = [text, rows[at + 1] ?? ""].map((row) => FILE.exec(row)?.[1]);
    const hunk = HUNK.exec(text);
    if (before && after && text.startsWith("-") && rows[at + 1]?.startsWith("+")) {
      lines.push({ kind: "file", text: describeFile(before, after) });
      at++;
    } else if (hunk) {
      next = { old: Number(hunk[1]), now: Number(hunk[2]) };
      if (lines.length > 0 && lines.at(-1)?.kind !== "file") lines.push({ kind: "gap", text: "⋯" });
    } else if (text.startsWith("+")) lines.push({ kind: "added", text, number: next && next.now++ });
    else if (text.startsWith("-")) lines.push({ kind: "removed", text, number: next && next.old++ });
    else if (text === "" || text.startsWith(" ")) {
      lines.push({ kind: "same", text: text || " ", number: next?.now });
      next &&= { old: next.old + 1, now: next.now + 1 };
    } else if (!GIT_HEADER.test(text)) lines.push({ kind: "gap", text });
  }
  return lines;
}

function describeFile(before: string, after: string): string {
  const path = (after === "/dev/null" ? before : after).replace(/^[ab]\/|\t.*/g, "");
  return after === "/dev/null" ? `${path} (deleted)` : before === "/dev/null" ? `${path} (new)` : path;
}

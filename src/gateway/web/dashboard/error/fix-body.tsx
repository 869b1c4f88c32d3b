import type { FC } from "hono/jsx";
import { listDiffLines } from "../../../../core/fixes/diff.ts";
import { buildDiff } from "../../../../core/memory/advice.ts";
import type { FixText } from "../../../../core/memory/events.ts";
import { printable, shorten } from "../../../../core/text/printable.ts";
import { Diff, MAX } from "./diff.tsx";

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

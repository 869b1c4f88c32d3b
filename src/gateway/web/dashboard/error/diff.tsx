import type { FC } from "hono/jsx";
import { printable, shorten } from "../../../../core/text/printable.ts";
import { formatCount } from "../parts/text.tsx";

/** More than any fix that was made here. An imported one can be longer. */
export const MAX = { chars: 20_000, lines: 600 };
const HUNK = /^@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})/;
const FILE = /^(?:---|\+\+\+) (\S.*)/;
const GIT_HEADER = /^(?:diff --git |index [0-9a-f]+\.\.)/;

interface Line {
  kind: "file" | "gap" | "added" | "removed" | "same";
  text: string;
  number?: number | undefined;
}

/** Signs as well as colours tell its lines apart. */
export const Diff: FC<{ diff: string; isNumbered: boolean }> = ({ diff, isNumbered }) => {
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

import { quote } from "../../core/debug/quote.ts";
import type { TraceReport } from "../../core/protocol/trace.ts";
import { formatCount } from "../../core/text/counted.ts";
import { describeCall, describeName, describeValue } from "./describe.ts";
import { type Call, findCall, listCallers } from "./failing-run.ts";
import type { Evidence } from "./ranking.ts";
import type { Func } from "./record.ts";
import { decodeSiteKind, decodeSiteLine } from "./site.ts";
import type { RecordedSources } from "./sources.ts";
import { readHead } from "./statements.ts";

const SHOWN = { callers: 6, lines: 70, remarks: 5 };
const CHARS = { head: 600, call: 220, value: 160 };
const PYTHON_CONDITION = /^\s*(?:if|elif|while)\b.*(?::|[(\\,]|\b(?:and|or))\s*(?:#.*)?$/;

/** One call, line by line. */
export function showCall(id: number, { runs, sources }: Evidence): TraceReport {
  const { call } = findCall(id, runs);
  const { func, steps, self, skippedSteps, isLate } = call;
  const rows = listRows(call, sources);
  const texts = rows.map(({ line, remarks }, index) => {
    const next = rows[index + 1]?.line;
    const ending = call.threw && next === undefined ? ["threw"] : readPythonBranch(func, line, next, sources);
    const shown =
      remarks.length > SHOWN.remarks ? [...remarks.slice(0, SHOWN.remarks - 1), "…", ...remarks.slice(-1)] : remarks;
    const said = [...shown, ...ending].join("; ");
    return `${line}: ${sources.show(func.path, line) ?? ""}${said && `  ⇒ ${said}`}`;
  });
  const callers = listCallers(call.parent).slice(0, SHOWN.callers);
  const half = SHOWN.lines / 2;
  const left = Math.max(texts.length - SHOWN.lines, 0);
  const notes = [
    steps.length === 0 && "This function was called too often for this call's lines to be kept. See its first call.",
    skippedSteps && `${skippedSteps} steps in the middle of this call were not kept.`,
    isLate && "Objects here were read when the test ended, so they may have changed since the call.",
  ].filter((note) => typeof note === "string");
  return {
    call: `#${id} ${describeCall(func, call, CHARS.head)}  [${func.path}:${func.line}]`,
    callers: callers.map(({ id, func }, index) => {
      const line = (callers[index - 1] ?? call).from ?? func.line;
      return `#${id} ${describeName(func)} at ${func.path}:${line}`;
    }),
    lines: [
      ...(self ? [`${func.path.endsWith(".py") ? "self" : "this"} = ${describeValue("", self, CHARS.call)}`] : []),
      ...(left > 0 ? [...texts.slice(0, half), `… ${formatCount(left, "more line")}`, ...texts.slice(-half)] : texts),
    ],
    notes: notes.length > 0 ? notes : undefined,
  };
}

/** One for each statement that ran, however many lines it takes, with what happened in it. */
function listRows({ func, steps, children }: Call, sources: RecordedSources): { line: number; remarks: string[] }[] {
  const events = [...steps, ...children.filter(({ isCallback }) => !isCallback)].sort((a, b) => a.at - b.at);
  const rows: { line: number; endLine: number; sites: Set<number>; remarks: string[] }[] = [];
  for (const event of events) {
    if ("site" in event && !event.name) {
      const [row, line, kind] = [rows.at(-1), decodeSiteLine(event.site), decodeSiteKind(event.site)];
      const lastLine = kind === "statement" ? row?.line : row?.endLine;
      const isInRow = row && row.line <= line && line <= (lastLine ?? 0) && !row.sites.has(event.site);
      const endLine = line + readHead(sources.readLines(func.path), line).split("\n").length - 1;
      if (!isInRow) rows.push({ line, endLine, sites: new Set(), remarks: [] });
      rows.at(-1)?.sites.add(event.site);
      if (kind === "true" || kind === "false") rows.at(-1)?.remarks.push(kind);
    } else if ("func" in event) {
      rows.at(-1)?.remarks.push(`#${event.id} ${describeCall(event.func, event, CHARS.value)}`);
    } else if (event.name && event.value) {
      rows.at(-1)?.remarks.push(`${quote(event.name, 60)} = ${describeValue(event.name, event.value, CHARS.value)}`);
    }
  }
  return rows;
}

/** Python reports lines and not conditions. A condition held if the next line to run is in its block. */
function readPythonBranch({ path }: Func, line: number, next: number | undefined, sources: RecordedSources): string[] {
  const lines = sources.readLines(path) ?? [];
  const indent = (at: number): number => lines[at - 1]?.search(/\S/) ?? 0;
  if (!path.endsWith(".py") || !PYTHON_CONDITION.test(lines[line - 1] ?? "")) return [];
  const between = next === undefined ? [] : lines.slice(line, next);
  const leavesBlock = between.some((text, at) => /^\s*\w/.test(text) && indent(line + 1 + at) <= indent(line));
  return [String(next !== undefined && next > line && !leavesBlock)];
}

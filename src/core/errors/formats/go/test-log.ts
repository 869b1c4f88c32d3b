import { toFrame } from "../../frame.ts";
import { dedent, findLine, matchLines } from "../../lines.ts";
import type { Thrown } from "../../recognition.ts";

/** One call to `t.Log`, `t.Error` or `t.Fatal`. */
export interface Entry {
  place: Partial<Record<"file" | "line", string>>;
  lines: string[];
}

const TESTIFY_FIELD = /^\s*(?<label>Error Trace|Error|Test|Messages):\s+(?<value>.*)/;
const TESTIFY_PLACE = /^\s*(?:Error Trace:\s+)?(?<file>\S.*\.go):(?<line>\d+)$/;
/** `t.Log` and `t.Error` print alike, so a failure is recognised by its wording. The most reliable comes first. */
const COMPLAINTS: readonly RegExp[] = [
  /\bError Trace:/,
  /\b(?:want(?:ed)?|(?:un)?expected|mismatch)\b|!=/i,
  /\b(?:got|err(?:or)?|fail(?:ed|ure)?|should|not|cannot|invalid)\b/i,
];

/** Why a test failed, from all that it logged. */
export function findFailure(entries: readonly Entry[], folder: string | undefined): Thrown {
  const complaints = COMPLAINTS.map((words) => entries.find(({ lines }) => lines.some((line) => words.test(line))));
  const entry = complaints.find(Boolean) ?? entries.at(-1);
  if (!entry) return { type: undefined, message: "test failed", frames: [] };
  const frames = [toFrame({ ...entry.place, folder })];
  return parseTestify(entry.lines) ?? { type: undefined, message: entry.lines.join("\n").trim(), frames };
}

function parseTestify(lines: readonly string[]): Thrown | undefined {
  const start = lines.findIndex((line) => TESTIFY_FIELD.exec(line)?.groups?.label === "Error");
  const frames = matchLines(lines.slice(0, Math.max(start, 0)), TESTIFY_PLACE).map((place) => toFrame(place));
  if (frames.length === 0) return undefined;
  const end = findLine(lines, start + 1, (line) => TESTIFY_FIELD.test(line) || line.trim() === "Diff:");
  const text = TESTIFY_FIELD.exec(lines[start] ?? "")?.groups?.value;
  return { type: undefined, message: [text, ...dedent(lines.slice(start + 1, end))].join("\n").trim(), frames };
}

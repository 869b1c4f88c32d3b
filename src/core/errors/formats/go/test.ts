import { dedent, findLine, matchLines, measureIndent } from "../../lines.ts";
import { type Thrown, toFrame } from "../../thrown.ts";
import { type Finding, type Format, toFinding } from "../format.ts";

/** One call to `t.Log`, `t.Error` or `t.Fatal`. */
interface Entry {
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

const HEADING =
  /^\s*(?:=== (?:RUN|CONT|NAME|PAUSE)|(?:---|===) (?<verdict>FAIL|PASS|SKIP):(?: [\w./-]+(?= \S+ \(\d))?) +(?<name>\S+)/;
const ENTRY = /^\s+(?<file>[^\s:]+\.go):(?<line>\d+):(?: (?<text>.*)|$)/;
const PACKAGE_VERDICT = /^(?:FAIL|ok)\s+(?:\S*\/(?<folder>[^\s/]+)|\S+)\s/;
const CRASH = /^(?:panic: |fatal error: |WARNING: DATA RACE)/;
const RACE_NOTICE = "race detected during execution of test";
/** How much a test may print by itself before the run is taken to be over. */
const MAX_OUTPUT = 200;

/** One package's tests. A test's log follows its verdict, or with `-v` comes before it, mixed with other tests'. */
export const goTest: Format = {
  opening: /^\s*(?:=== RUN {3}|--- FAIL: |=== FAIL: )\S/,
  read({ lines, at }) {
    const { logs, failed, end } = readRun(lines, at);
    const after = lines[findLine(lines, end, endsRun, end + MAX_OUTPUT)] ?? "";
    const folder = PACKAGE_VERDICT.exec(after)?.groups?.folder;
    const findings = failed.flatMap((testName, index): Finding[] => {
      const entries = logs.get(testName) ?? [];
      const isParent = [failed[index - 1], failed[index + 1]].some((other) => other?.startsWith(`${testName}/`));
      const hasCrashed = index === failed.length - 1 && after.startsWith("panic: ");
      // With `-v` the race's report has cut the run in two, just above the notice.
      const hasRaced =
        entries.some((entry) => entry.lines[0] === RACE_NOTICE) ||
        (index === 0 && lines[at - 1]?.endsWith(RACE_NOTICE));
      if (isParent || hasRaced || hasCrashed) return [];
      return [toFinding("test", findFailure(entries, folder), { testName })];
    });
    return { findings, end };
  },
};

function endsRun(line: string): boolean {
  return PACKAGE_VERDICT.test(line) || CRASH.test(line);
}

function readRun(lines: readonly string[], at: number): { logs: Map<string, Entry[]>; failed: string[]; end: number } {
  const logs = new Map<string, Entry[]>();
  const failed: string[] = [];
  let log: Entry[] = [];
  let end = at;
  for (let next = at; next < Math.min(lines.length, end + MAX_OUTPUT); next = Math.max(next + 1, end)) {
    const line = lines[next] ?? "";
    if (endsRun(line)) break;
    const { name, verdict } = HEADING.exec(line)?.groups ?? {};
    const { text = "", ...place } = ENTRY.exec(line)?.groups ?? {};
    if (name) {
      log = logs.get(name) ?? [];
      logs.set(name, log);
      if (verdict === "FAIL") failed.push(name);
      end = next + 1;
    } else if (place.file) {
      const isOutdented = (more: string): boolean => more !== "" && measureIndent(more) <= measureIndent(line);
      end = findLine(lines, next + 1, [isOutdented, HEADING]);
      log.push({ place, lines: [text, ...lines.slice(next + 1, end)] });
    }
  }
  return { logs, failed, end };
}

/** Why a test failed, from all that it logged. */
function findFailure(entries: readonly Entry[], folder: string | undefined): Thrown {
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

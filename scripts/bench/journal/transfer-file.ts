import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";

const START = Date.UTC(2024, 0, 1);
const WORDS =
  "cart order user price item stock invoice coupon route queue cache report account upload ledger rate".split(" ");

/** A name of its own for each number, so that each session has an error of its own. */
function nameOf(index: number): string {
  return [...index.toString(16)].map((digit) => WORDS[Number.parseInt(digit, 16)]).join("_");
}

export function errorOf(index: number): { error_message: string; stack_trace: string } {
  const frames = WORDS.slice(0, 5).map((word, depth) => `    at ${word} (/srv/shop/src/${word}.js:${depth + 7}:12)`);
  return {
    error_message: `TypeError: Cannot read properties of undefined (reading '${nameOf(index)}')`,
    stack_trace: frames.join("\n"),
  };
}

const isSolved = (index: number): boolean => index % 2 === 0;
const timeOf = (index: number): number => START + index * 60_000;

const ROWS: Record<string, (index: number) => object> = {
  sessions: (index) => ({
    id: `session-${index}`,
    title: `The ${nameOf(index)} page is blank`,
    description: "It began after the last deploy, and only for customers who have no address on file.",
    ...errorOf(index),
    error_type: "TypeError",
    environment: null,
    language: "javascript",
    framework: "express",
    tags: '["checkout"]',
    status: isSolved(index) ? "resolved" : "open",
    created_at: timeOf(index),
    updated_at: timeOf(index) + 2,
    closed_at: isSolved(index) ? timeOf(index) + 2 : null,
  }),
  fixes: (index) => ({
    id: `fix-${index}`,
    session_id: `session-${index}`,
    description: `Give ${nameOf(index)} a default`,
    code_snippet: `const value = found?.${nameOf(index)} ?? 0;`,
    worked: Number(isSolved(index)),
    notes: null,
    created_at: timeOf(index) + 2,
  }),
  commands: (index) => ({
    id: `command-${index}`,
    session_id: `session-${index}`,
    command: "npm test",
    output: `FAIL ${nameOf(index)}.test.js\n1 failed, 41 passed`,
    exit_code: 1,
    ran_at: timeOf(index) + 1,
  }),
};

/** An export of debug-recorder-mcp, a row to a line. Each session has a fix and a command, and half the fixes worked. */
export function* recorderExport(sessions: number): Generator<string> {
  yield '{"format_version":2,"schema_version":4,"saved_search_presets":[]';
  for (const [list, rowOf] of Object.entries(ROWS)) {
    yield `,\n"${list}":[`;
    for (let index = 0; index < sessions; index++) yield `${index > 0 ? "," : ""}\n${JSON.stringify(rowOf(index))}`;
    yield "\n]";
  }
  yield "}\n";
}

/** Equal for files with the same rows, in any order. It leaves out the ids that a restore gives anew. */
export async function fingerprint(path: string): Promise<string> {
  let [rows, sum] = [0, 0n];
  for await (const line of createInterface({ input: createReadStream(path) })) {
    if (!/^\{"(?:id|kind)"/.test(line)) continue;
    const row: unknown = JSON.parse(
      line.replace(/,$/, "").replace(/"id":"(?:prj|usr)_\w+"|"project_id":"\w+"/g, '"":0'),
    );
    const sorted = JSON.stringify(row, withSortedKeys);
    sum += createHash("sha256").update(sorted).digest().readBigUInt64BE();
    rows++;
  }
  return `${rows} rows, ${sum.toString(16)}`;
}

function withSortedKeys(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

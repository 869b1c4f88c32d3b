import { Failure, toResult } from "../core/failure.ts";
import { applyChanges } from "../core/fixes/apply.ts";
import type { Change, CheckedChanges } from "../core/fixes/change.ts";
import { unifiedDiff } from "../core/fixes/diff.ts";
import type { AskRelay, Evidence } from "./evidence.ts";
import type { DebugRequest } from "./request.ts";

/** Has the relay check each fix. Where it cannot, the lines that were seen show at least whether an edit applies. */
export async function checkChanges(
  fixes: Change[][],
  request: DebugRequest,
  evidence: Evidence,
  askRelay: AskRelay,
): Promise<CheckedChanges[]> {
  const { relayId, snippet, cwd } = request;
  const locally = (why: string): CheckedChanges[] =>
    fixes.map((changes) => checkAgainstSeen(changes, request, evidence, why));
  if (fixes.length === 0) return [];
  if (snippet) return locally("With codeSnippet, no file is read.");
  if (relayId === undefined) return locally("No relay is connected.");
  const answer = await toResult(() => askRelay(relayId, "check_fixes", { fixes, cwd }));
  return answer.ok ? answer.value.checks : locally(answer.error.message);
}

function checkAgainstSeen(
  changes: Change[],
  { snippet }: DebugRequest,
  { sources }: Evidence,
  why: string,
): CheckedChanges {
  const source = sources.find(({ path }) => changes.every(({ file }) => file === path || file === snippet?.file));
  if (!source) {
    // An edit from memory is exact already. One that is given by line number cannot be made exact without the file.
    const edits = changes.every(({ line }) => line === undefined) ? changes : [];
    return { verification: "not_checked", check: why, edits };
  }
  const [file, { startLine }] = [snippet?.file ?? source.path, source];
  const before = `${source.lines.join("\n")}\n`;
  try {
    const inWindow = changes.map(({ line, ...change }) => ({
      ...change,
      file,
      line: line && Math.max(line - startLine + 1, 1),
    }));
    const { after, edits } = applyChanges(before, inWindow);
    const check = `The edit applies to the lines that were seen, and no more was checked. ${why}`;
    return { verification: "not_checked", check, edits, diff: unifiedDiff(file, before, after, { startLine }) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { verification: "failed_check", check: error.message, edits: [] };
  }
}

import { isTestFile } from "../core/errors/paths/file-kinds.ts";
import { Failure, toResult } from "../core/failure.ts";
import type { RunReport } from "../core/protocol/debugging.ts";
import { INQUIRY_ITEMS, type Inquiry, listFilesShown, type Source } from "../core/protocol/evidence.ts";
import type { InputOf, OperationName, OutputOf } from "../core/protocol/operations.ts";
import { MAX_SUSPECTS, summariseTrace, type TraceReport, type TraceSummary } from "../core/protocol/trace.ts";
import { splitLines } from "../core/text/lines.ts";
import { baseName } from "../core/text/posix-path.ts";
import { type DebugRequest, findNamedLine } from "./request.ts";

export type AskRelay = <Name extends OperationName>(
  relayId: string,
  operation: Name,
  input: InputOf<Name>,
) => Promise<OutputOf<Name>>;

interface Reproduction {
  values?: RunReport;
  trace?: TraceSummary | undefined;
  notes: string[];
}

export interface Evidence extends Omit<OutputOf<"gather_evidence">, "cwdIgnored">, Reproduction {
  filesRead: string[];
}

const LOCATIONS_ASKED = 20;
const NO_EVIDENCE: Evidence = { sources: [], filesRead: [], unread: [], notes: [] };

/** What is left of a call's 50 s after gathering source. */
const WAIT_MS = 35_000;
const TRACED_LANGUAGE = /^(?:javascript|typescript|python)$/;
const TRACED_FILE = /\.(?:[cm]?[jt]sx?|py)$/;

const READ_CHARS = 2_000;

/** Most distinctive first: quoted text, file names, routes, tags, CSS classes, and names that are plainly code. */
const CODE_LIKE = [
  /(?<=^|[\s(])["'`“‘]([^"'`”’\n]{3,60})["'`”’]/g,
  /\b([\w-]{2,60}\.[a-z]{1,5})\b/g,
  /(?<=^|\s)(\/[a-z][\w/-]{1,60})/g,
  /<([A-Za-z][\w-]{1,40})/g,
  /(?<=^|\s)[.#]([a-z][\w-]{2,40})/gi,
  /\b([a-z]+[A-Z]\w{1,60}|[A-Z][a-z]+[A-Z]\w{1,60}|[A-Za-z]+[_-][A-Za-z][\w-]{1,60})\b/g,
];

const COMMON = new Set(
  `about actual after again all also always and any are because been before being broken bug but can cannot click could
  does doesn don each error every expected fail failed fails for found from get gets got happen happens has have instead
  into isn its just line longer more never not nothing now once one only out over page return returns same should show
  shows some still than that the their them then there this too under use user value was what when where which while will
  with work working works would wrong you`.split(/\s+/),
);

/** A missing or failing relay gives less evidence, and never fails the call. */
export async function gatherEvidence(request: DebugRequest, inquiry: Inquiry, askRelay: AskRelay): Promise<Evidence> {
  // Files first, since running the command can change them.
  const files = await askForEvidence(request, inquiry, askRelay);
  const { notes: onRun, ...run } = await reproduce(request, askRelay);
  const evidence = { ...files, ...run, notes: [...files.notes, ...onRun] };
  if (!request.snippet) return evidence;

  const source = toSnippetSource(request, request.snippet);
  const missed = source.failingLine === undefined && findNamedLine(request);
  const held = `codeSnippet holds lines ${source.startLine} to ${source.totalLines}`;
  const notes = missed ? [`The error names line ${missed}, but ${held}. Check snippetStartLine.`] : [];
  return { ...evidence, sources: [source], notes: [...evidence.notes, ...notes] };
}

/** False when the error names a line and no source shows it. */
export function hasSeenLine(request: DebugRequest, { sources }: Evidence): boolean {
  const line = findNamedLine(request);
  // A parser reports an unexpected end of input on the line after the last.
  return line === undefined || sources.some(({ failingLine }) => failingLine === line || failingLine === line - 1);
}

async function askForEvidence(request: DebugRequest, inquiry: Inquiry, askRelay: AskRelay): Promise<Evidence> {
  const { relayId } = request;
  if (relayId === undefined) return NO_EVIDENCE;
  const answer = await toResult(() => askRelay(relayId, "gather_evidence", buildEvidenceRequest(request, inquiry)));
  if (!answer.ok) return { ...NO_EVIDENCE, notes: [`No source was read. ${answer.error.message}`] };
  const { cwdIgnored, ...gathered } = answer.value;
  return { ...gathered, filesRead: listFilesShown(gathered), notes: cwdIgnored ? [`cwd ignored: ${cwdIgnored}`] : [] };
}

function buildEvidenceRequest(request: DebugRequest, inquiry: Inquiry): InputOf<"gather_evidence"> {
  const { snippet, locations, filePath, cwd } = request;
  const { npmPackages, pythonModules, paths, programs } = inquiry;
  // A caller who sends a snippet has chosen what leaves the machine, so no source is asked for.
  if (snippet) return { locations: [], cwd, inquiry: { npmPackages, pythonModules, paths, programs } };

  const files = [...(inquiry.files ?? []), ...request.files].slice(0, INQUIRY_ITEMS);
  // If a rule asks for something it has recognised the error, so there is no need to search by the error's words.
  const isRecognised = Object.values(inquiry).some((asked) => Array.isArray(asked) && asked.length > 0);
  return {
    locations: locations.slice(0, LOCATIONS_ASKED),
    filePath,
    cwd,
    statedLine: locations.length === 0 ? findNamedLine(request) : undefined,
    terms: listSearchTerms(request),
    maySearch: locations.length === 0 && files.length === 0 && filePath === undefined && !isRecognised,
    inquiry: { ...inquiry, files },
  };
}

function toSnippetSource(request: DebugRequest, { text, startLine }: { text: string; startLine: number }): Source {
  const { filePath, locations } = request;
  const lines = splitLines(text);
  const endLine = startLine + lines.length - 1;
  const named = locations
    .filter(({ file }) => !filePath || baseName(file) === baseName(filePath))
    .map(({ line }) => line);
  const failingLine = (locations.length > 0 ? named : [findNamedLine(request) ?? 0]).find(
    (line) => line >= startLine && line <= endLine,
  );
  return { path: filePath ?? "codeSnippet", startLine, lines, totalLines: endLine, failingLine };
}

/** Runs `reproCommand` under the debugger, and finds the functions to suspect. Whether it may run is the relay's decision. */
async function reproduce(request: DebugRequest, askRelay: AskRelay): Promise<Reproduction> {
  const { relayId, reproCommand: command, cwd, reproObstacle, query, ending } = request;
  if (relayId === undefined || command === undefined) return { notes: [] };
  if (ending) return { values: ending, notes: [] };
  if (reproObstacle) return { notes: [`reproCommand was not run. ${reproObstacle}`] };
  try {
    const pasted = { signature: query.signature, gist: query.gist };
    const values = await askRelay(relayId, "probe", { command, cwd, pasted, waitMs: WAIT_MS });
    if (values.status === "pending") {
      return { notes: ["reproCommand is still running. For its values, call debug_probe with that command and cwd."] };
    }
    if (!needsTrace(request, values)) return { values, trace: listStackSuspects(values), notes: [] };
    const names = request.testName?.split(/ > |::/);
    const test = names?.at(-1)?.slice(0, 500) || undefined;
    return { values, ...(await trace(() => askRelay(relayId, "trace", { command, cwd, test, waitMs: WAIT_MS }))) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { notes: [`reproCommand ${error.retryable ? "gave no values" : "was not run"}. ${error.message}`] };
  }
}

/**
 * Only a failed test or assertion is run again to record its calls, since the faulty code is not on its stack. A
 * crashed program may not be safe to repeat, and a compile error is about code that did not run.
 */
function needsTrace(
  { language = "", locations, testName }: DebugRequest,
  { exit_code, exception, test }: RunReport,
): boolean {
  const files = [...(exception?.frames ?? []), ...locations].map(({ file }) => file);
  const isTraceable = TRACED_LANGUAGE.test(language) || files.some((file) => TRACED_FILE.test(file));
  const isCheck = Boolean(testName ?? test) || /assert/i.test(exception?.type ?? "") || files.some(isTestFile);
  return Boolean(exit_code) && isTraceable && isCheck && (exception ?? testName ?? test) !== undefined;
}

async function trace(ask: () => Promise<TraceReport>): Promise<Reproduction> {
  const report = await toResult(ask);
  if (!report.ok) return { notes: [`Its calls were not recorded. ${report.error.message}`] };
  if (report.value.status !== "pending") return { trace: summariseTrace(report.value), notes: [] };
  return { notes: ["Its calls are still being recorded. For the suspects, call debug_trace with that command."] };
}

/** The functions that a crash passed through. Their variables are in `values`. */
function listStackSuspects({ exit_code, cause, exception }: RunReport): TraceSummary | undefined {
  const frames = exit_code === 0 ? [] : [...(cause?.frames ?? []), ...(exception?.frames ?? [])];
  const distinct = frames.filter(
    (frame, at) => frames.findIndex((other) => other.file === frame.file && other.function === frame.function) === at,
  );
  const suspects = distinct.slice(0, MAX_SUSPECTS).map(({ file, line, function: name }, depth) => ({
    file,
    line,
    function: name,
    why: depth === 0 ? "The error is thrown here." : "The error passes through it.",
  }));
  return suspects.length > 0 ? { suspects } : undefined;
}

/** The words by which the code that an error or a description is about can be found. */
function listSearchTerms({ testName, chain }: DebugRequest): string[] {
  const text = chain
    .map(({ message }) => message)
    .join("\n")
    .slice(0, READ_CHARS);
  const code = CODE_LIKE.flatMap((pattern) => [...text.matchAll(pattern)].flatMap(([, term]) => term ?? []));
  const words = text.toLowerCase().match(/\b[a-z]+\b/g) ?? [];
  const isDistinctive = (word = ""): boolean => word.length > 2 && word.length < 30 && !COMMON.has(word);
  const pairs = words.flatMap((word, index) =>
    isDistinctive(word) && isDistinctive(words[index + 1]) ? `${word} ${words[index + 1]}` : [],
  );
  const stems = words.filter(isDistinctive).map((word) => word.replace(/(?<=\w{3}[^s])s$/, ""));

  const test = testName
    ?.split(/::| [>›] |\./)
    .at(-1)
    ?.replace(/\[.*/, "")
    .slice(0, 100);
  const terms = [test ?? [], code.slice(0, 6), pairs.slice(0, 4), stems]
    .flat()
    .filter((term) => term.trim() !== "" && term.length <= 100);
  return [...new Set(terms)].slice(0, 2 * INQUIRY_ITEMS);
}

import { toResult } from "../core/failure.ts";
import { INQUIRY_ITEMS, type Inquiry, listFilesShown, type Source } from "../core/protocol/evidence.ts";
import type { InputOf, OperationName, OutputOf } from "../core/protocol/operations.ts";
import { splitLines } from "../core/text/lines.ts";
import { baseName } from "../core/text/posix-path.ts";
import { type Reproduction, reproduce } from "./reproduce.ts";
import { type DebugRequest, findNamedLine } from "./request.ts";
import { listSearchTerms } from "./terms.ts";

export type AskRelay = <Name extends OperationName>(
  relayId: string,
  operation: Name,
  input: InputOf<Name>,
) => Promise<OutputOf<Name>>;

export interface Evidence extends Omit<OutputOf<"gather_evidence">, "cwdIgnored">, Reproduction {
  filesRead: string[];
}

const LOCATIONS_ASKED = 20;
const NO_EVIDENCE: Evidence = { sources: [], filesRead: [], unread: [], notes: [] };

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

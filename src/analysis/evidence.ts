import { Failure } from "../core/failure.ts";
import type { Source } from "../core/protocol/evidence.ts";
import type { InputOf, OperationName, OutputOf } from "../core/protocol/operations.ts";
import { linesOf } from "../core/text/lines.ts";
import { type Reproduction, reproduce } from "./reproduce.ts";
import type { DebugRequest } from "./request.ts";

type Gathered = OutputOf<"gather_evidence">;
export type AskRelay = <Name extends OperationName>(
  checkoutId: string,
  operation: Name,
  input: InputOf<Name>,
) => Promise<OutputOf<Name>>;

export interface Evidence extends Reproduction {
  sources: Source[];
  filesRead: string[];
  unread: Gathered["unread"];
  treeState: string | undefined;
}

const LOCATIONS_ASKED = 20;
const NOTHING: Evidence = { sources: [], filesRead: [], unread: [], treeState: undefined, notes: [] };

/** A relay that is missing or fails makes the evidence thinner. It never fails the call. */
export async function gatherEvidence(request: DebugRequest, askRelay: AskRelay): Promise<Evidence> {
  // Files first, since running the command can change them.
  const files = await fromRelay(request, askRelay);
  const { values, notes: onRun } = await reproduce(request, askRelay);
  const evidence = { ...files, values, notes: [...files.notes, ...onRun] };
  if (!request.snippet) return evidence;

  const source = snippetSource(request, request.snippet);
  const last = source.startLine + source.lines.length - 1;
  const missed = source.failingLine === undefined ? request.locations[0]?.line : undefined;
  const notes = missed
    ? [
        `The error names line ${missed}, but codeSnippet holds lines ${source.startLine} to ${last}. Check snippetStartLine.`,
      ]
    : [];
  return { ...evidence, sources: [source], notes: [...evidence.notes, ...notes] };
}

async function fromRelay(
  { checkoutId, snippet, locations, filePath, cwd }: DebugRequest,
  askRelay: AskRelay,
): Promise<Evidence> {
  if (checkoutId === undefined) return NOTHING;
  try {
    // A caller who sends a snippet has chosen what leaves the machine, so no source is asked for.
    const wanted = snippet ? { locations: [] } : { locations: locations.slice(0, LOCATIONS_ASKED), filePath };
    const { sources, unread, treeState, cwdIgnored } = await askRelay(checkoutId, "gather_evidence", {
      ...wanted,
      cwd,
    });
    return {
      sources,
      filesRead: [...new Set(sources.map(({ path }) => path))],
      unread,
      treeState,
      notes: cwdIgnored ? [`cwd ignored: ${cwdIgnored}`] : [],
    };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { ...NOTHING, notes: [`No source was read. ${error.message}`] };
  }
}

function snippetSource(
  { filePath, locations }: DebugRequest,
  { text, startLine }: { text: string; startLine: number },
): Source {
  const lines = linesOf(text);
  const endLine = startLine + lines.length - 1;
  const baseName = (path: string): string | undefined => path.split(/[\\/]/).at(-1);
  const failing = locations.find(
    ({ file, line }) => line >= startLine && line <= endLine && (!filePath || baseName(file) === baseName(filePath)),
  );
  return { path: filePath ?? "codeSnippet", startLine, lines, totalLines: endLine, failingLine: failing?.line };
}

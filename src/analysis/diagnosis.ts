import * as z from "zod";
import type { CheckedChanges } from "../core/fixes/change.ts";
import { ENGINES } from "../core/memory/events.ts";
import type { FittedRecall } from "../core/memory/lookup.ts";
import { Lookup } from "../core/memory/lookup.ts";
import { MEMORY_STATES } from "../core/memory/record.ts";
import { RunReport } from "../core/protocol/debugging.ts";
import { type Definition, GitFacts, type Source, Unread } from "../core/protocol/evidence.ts";
import { TraceSummary } from "../core/protocol/trace.ts";
import { measureLine, numberLines } from "../core/text/lines.ts";
import { shorten } from "../core/text/printable.ts";
import type { Analysis } from "./analyse.ts";
import { isAssertion, Triage } from "./classify.ts";
import { EnvironmentSummary, summariseEnvironment } from "./environment-summary.ts";
import { buildFix, Fix, MAX_FIXES, rankFixes, toMemoryCandidate } from "./fixes.ts";
import type { DebugRequest } from "./request.ts";

const LINE_CHARS = 300;
/** The innermost frame usually holds the bug. Its callers are there to say how it was reached. */
const REACH = { first: 20, others: 6 };

const SourceWindow = z.object({
  path: z.string(),
  guessed_from: z.string().optional(),
  line: z.number().optional(),
  start_line: z.number(),
  end_line: z.number(),
  code: z.string(),
});
type SourceWindow = z.infer<typeof SourceWindow>;

const DefinitionWindow = z.object({ name: z.string(), path: z.string(), code: z.string() });
type DefinitionWindow = z.infer<typeof DefinitionWindow>;

/** Of an answer's 16,000 characters, what the findings may take together, and the fixes among them. */
const FINDINGS_CHARS = 12_500;
const FIXES_CHARS = 6_500;
/** Left free for a trace that the caller of `conclude` adds. */
const TRACE_CHARS = 4_000;
const DEPENDENCIES = 10;

export const Findings = z.object({
  engine: z.enum(ENGINES).describe("Where fix 1 or the cause is from. With `evidence`, the cause is yours to find."),
  model: z.string().optional().describe("The provider and model that answered."),
  root_cause: z.string().nullable().describe("Null when unknown. It is never guessed."),
  fixes: z
    .array(Fix)
    .describe(
      "Up to three, best first. `check` says what `verification` rests on. See [diagnosis](diagnosis.md#reading-a-fix).",
    ),
  triage: Triage.describe("How hard the error looks, and why."),
  memory: Lookup,
  ...TraceSummary.shape,
  values: RunReport.optional().describe("What `debug_probe` returns for `reproCommand`, when the relay may run it."),
  sources: z.array(SourceWindow).describe("Numbered source around each failing line, innermost first."),
  definitions: z
    .array(DefinitionWindow)
    .optional()
    .describe("What the failing line uses from the project's other files."),
  git: GitFacts.optional().describe("The branch, uncommitted changes, and the last commits to those lines."),
  environment: EnvironmentSummary.optional().describe(
    "From the nearest manifests, except for a failed assertion. `installed` is null for what is missing, and `unread` says why a list may be short.",
  ),
  local_files_read: z.array(z.string()).describe("Every source file of which the relay sent some text."),
  files_not_read: z
    .array(Unread)
    .optional()
    .describe("Files that the error names and the relay did not read, and why."),
  notes: z.array(z.string()),
});
export type Findings = z.infer<typeof Findings>;

export const Diagnosis = z.object({
  debug_log_id: z.string().describe("Names this answer in `report_outcome`."),
  ...Findings.shape,
  state_now: z.enum(MEMORY_STATES).describe("The state with this sighting counted."),
});
export type Diagnosis = z.infer<typeof Diagnosis>;

/** Combines an analysis with the current state of memory, and fits the result to one answer. */
export function buildFindings(request: DebugRequest, analysis: Analysis, recall: FittedRecall): Findings {
  const { evidence, cause, by } = analysis;
  const found = analysis.fixes.filter(({ source }) => source !== "memory");
  const allowed = rankFixes(found, recall.avoid);
  const remembered = findRememberedFix(request, analysis, recall);
  const others = recall.trusted ? rankFixes(allowed, [recall.trusted]) : allowed;
  // Memory's fix comes first, unless it was run here and another did better.
  const passing =
    remembered?.trial && remembered.trial !== "verified" ? others.filter(({ trial }) => trial === "verified") : [];
  const offered = [...new Set([...passing, remembered ?? [], ...others].flat())];
  const { fixes, isCut } = fitFixes(offered.slice(0, MAX_FIXES).map((fix, index) => ({ ...fix, rank: index + 1 })));

  const { memory } = recall;
  const { values, trace, git, filesRead, unread } = evidence;
  const environment = isAssertion(request) ? undefined : summariseEnvironment(request, evidence, DEPENDENCIES);
  const room =
    FINDINGS_CHARS -
    JSON.stringify([cause, memory, fixes, trace, values, git, environment]).length -
    (request.ending ? TRACE_CHARS : 0);
  const definitions = fitDefinitions(evidence.definitions ?? [], room / 3);
  const foundBy = by === "model" || cause || fixes.length > 0 ? by : undefined;
  return {
    engine: fixes[0]?.source === "memory" ? "memory" : (foundBy ?? "evidence"),
    model: analysis.model,
    root_cause: cause,
    fixes,
    triage: analysis.triage,
    memory,
    ...trace,
    values,
    sources: fitSources(evidence.sources, room - JSON.stringify(definitions).length),
    definitions: definitions.length > 0 ? definitions : undefined,
    git,
    environment,
    local_files_read: filesRead,
    files_not_read: unread.length > 0 ? unread : undefined,
    notes: [
      ...evidence.notes,
      ...analysis.notes,
      rankFixes(found, []).length > allowed.length && "A fix was left out, because memory says that it did not hold.",
      isCut && "Some diffs or later fixes were left out to fit the answer.",
    ].filter((note) => note !== false),
  };
}

/** The form of an answer that is stored for a retry. A program's values are never stored, so they are removed. */
export function withoutValues({ values, trace_id, suspects, calls, ...diagnosis }: Diagnosis): Diagnosis {
  const lost =
    "The values from reproCommand were not kept for this retry. Call debug_probe or debug_trace to see them.";
  return values ? { ...diagnosis, notes: [...diagnosis.notes, lost] } : diagnosis;
}

function findRememberedFix(
  request: DebugRequest,
  { fixes, evidence }: Analysis,
  { trusted, memory }: FittedRecall,
): Fix | undefined {
  if (!trusted || !memory.fix) return undefined;
  // It may have been stored while the analysis ran, and so not have been checked.
  const checked = fixes.find(({ source, text }) => source === "memory" && text === trusted.text);
  const check = "It was stored just now.";
  const unchecked: CheckedChanges = { verification: "not_checked", check, edits: trusted.edits ?? [] };
  const fix = checked ?? buildFix(toMemoryCandidate(trusted, memory), unchecked, request, evidence);
  const { kind, evidence: proof, controlled, author, date } = memory.fix;
  return { ...fix, kind, evidence: proof, controlled, author, date };
}

/** A truncated edit would do harm, so this drops whole diffs first, and then whole fixes. */
function fitFixes(all: Fix[]): { fixes: Fix[]; isCut: boolean } {
  let fixes = all;
  while (JSON.stringify(fixes).length > FIXES_CHARS) {
    const last = fixes.findLast(({ unified_diff }) => unified_diff);
    if (!last && fixes.length === 1) break;
    fixes = last ? fixes.map((fix) => (fix === last ? { ...fix, unified_diff: undefined } : fix)) : fixes.slice(0, -1);
  }
  return { fixes, isCut: fixes !== all };
}

/** Shows the start of each definition, in whole lines, within `budget` characters in all. */
function fitDefinitions(definitions: Definition[], budget: number): DefinitionWindow[] {
  return definitions.flatMap(({ name, path, startLine, lines }) => {
    let left = budget / definitions.length;
    const shown: string[] = [];
    for (const line of lines.map((each) => shorten(each, LINE_CHARS))) {
      left -= measureLine(line);
      if (left >= 0) shown.push(line);
    }
    return shown.length > 0 ? { name, path, code: numberLines(shown, startLine) } : [];
  });
}

/** Shows each source around its failing line, in whole lines, within `budget` characters in all. */
function fitSources(sources: Source[], budget: number): SourceWindow[] {
  let left = budget;
  return sources.map((source, index) => {
    const lines = source.lines.map((line) => shorten(line, LINE_CHARS));
    const centre = (source.failingLine ?? source.foundLine ?? source.startLine) - source.startLine;
    const reach = index === 0 ? REACH.first : REACH.others;
    const share = index === 0 && sources.length > 1 ? left * 0.6 : left / (sources.length - index);

    const slice = (radius: number): string[] => lines.slice(Math.max(centre - radius, 0), centre + radius + 1);
    const cost = (radius: number): number => slice(radius).reduce((sum, line) => sum + measureLine(line), 0);
    let radius = 0;
    while (radius < reach && cost(radius + 1) <= share) radius++;
    left -= cost(radius);

    const startLine = source.startLine + Math.max(centre - radius, 0);
    return {
      path: source.path,
      guessed_from: source.guessedFrom,
      line: source.failingLine,
      start_line: startLine,
      end_line: startLine + slice(radius).length - 1,
      code: numberLines(slice(radius), startLine, source.failingLine),
    };
  });
}

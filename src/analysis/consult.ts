import * as z from "zod";
import { quote } from "../core/debug/quote.ts";
import { Failure } from "../core/failure.ts";
import { redact } from "../core/redaction/redact.ts";
import { printable } from "../core/text/printable.ts";
import type { Evidence } from "./evidence.ts";
import { type Candidate, MAX_FIXES } from "./fixes.ts";
import type { AskModel, Question } from "./models/models.ts";
import { INSTRUCTIONS } from "./prompt.ts";

const TEXT_CHARS = 700;
/** The highest confidence of a fix that relies on code or an API that the model was not shown. */
const ASSUMPTION_CAP = 0.6;
const CONSTRUCTOR_CALL = /\bnew ([A-Z]\w*)(?:<[^<>()]*>)?\(([^()]*)\)/g;
const BUILT_IN =
  /^(?:\w*(?:Error|Exception|Array)|Date|Map|Promise|RegExp|Set|URL|ArrayList|HashMap|List|StringBuilder)$/;

const ModelFix = z.object({
  text: z.string().describe("What to change and why, in a sentence or two."),
  confidence: z.number(),
  edits: z.array(z.object({ file: z.string(), line: z.number(), old_string: z.string(), new_string: z.string() })),
  command: z.string().nullable().describe("A shell command, when the fix is one."),
  assumes: z
    .array(z.string())
    .describe("Functions, signatures or behaviour that it relies on and that were not shown."),
});
const ModelAnswer = z.object({ root_cause: z.string().nullable(), fixes: z.array(ModelFix) });

interface Consultation {
  /** Absent when every provider was down. */
  answer?: { model: string; cause: string | null; candidates: Candidate[] };
  notes: string[];
}

/** A reply that cannot be read fails the call, so that nothing is logged, charged or taken for a fix. */
export async function consultModel(
  askModel: AskModel,
  question: Pick<Question<unknown>, "prompt" | "tier">,
  evidence: Evidence,
): Promise<Consultation> {
  const reply = await askModel({ ...question, instructions: INSTRUCTIONS, schema: ModelAnswer });
  const problems = reply.problems.join(" ");
  if (reply.outcome === "unreadable") {
    throw new Failure(
      "unavailable",
      `The model's analysis could not be read: ${problems} Nothing was logged or counted, and one more try is worth it. debug_investigate gives the evidence with no model.`,
    );
  }
  if (reply.outcome !== "answered") {
    return { notes: [`No model answered, so this is from rules and evidence alone, and was not counted: ${problems}`] };
  }
  const { root_cause, fixes } = reply.value;
  const candidates = fixes
    .filter(({ text }) => text.trim() !== "")
    .slice(0, MAX_FIXES)
    .map((fix) => toCandidate(fix, evidence));
  return {
    answer: { model: reply.model, cause: (root_cause && quote(root_cause, TEXT_CHARS, redact)) || null, candidates },
    notes: problems ? [`A fallback model answered: ${problems}`] : [],
  };
}

function toCandidate(
  { text, confidence, edits, command, assumes }: z.infer<typeof ModelFix>,
  evidence: Evidence,
): Candidate {
  const shown = [...evidence.sources, ...(evidence.definitions ?? [])];
  const changes = edits.map(({ file, line, old_string, new_string }) => ({
    file: file.replace(/^\.\//, ""),
    line: Number.isSafeInteger(line) && line >= 1 ? line : undefined,
    old_string: printable(old_string),
    new_string: printable(new_string),
  }));
  const unseen = changes.find(({ file }) => !shown.some(({ path }) => path === file));
  const written = changes.map(({ new_string }) => new_string).join("\n");
  const assumed = [...assumes, ...findUnseenConstructors(written, shown.flatMap(({ lines }) => lines).join("\n"))];
  // Some models answer in per cent.
  const chance = Math.min(Math.max(confidence > 1 ? confidence / 100 : confidence, 0), 1);
  return {
    source: "model",
    text: quote(text, TEXT_CHARS),
    confidence: assumed.length > 0 ? Math.min(chance, ASSUMPTION_CAP) : chance,
    assumes: assumed.length > 0 ? assumed.slice(0, 3).map((each) => quote(each, 150)) : undefined,
    command: (command && quote(command, 500)) || undefined,
    changes,
    flaw: unseen && `It edits ${quote(unseen.file, 200)}, which the model was never shown.`,
  };
}

/** Calls with a number of arguments that nothing shown calls or declares that constructor with. */
function findUnseenConstructors(written: string, shown: string): string[] {
  const countArguments = (list: string): number => (list.trim() === "" ? 0 : list.split(",").length);
  return [...written.matchAll(CONSTRUCTOR_CALL)].flatMap(([call, name = "", list = ""]) => {
    const known = [
      ...shown.matchAll(new RegExp(String.raw`\b(?:${name}|constructor)(?:<[^<>()]*>)?\(([^()]*)\)`, "g")),
    ];
    return BUILT_IN.test(name) || known.some(([, other = ""]) => countArguments(other) === countArguments(list))
      ? []
      : `that ${call} is a valid call`;
  });
}

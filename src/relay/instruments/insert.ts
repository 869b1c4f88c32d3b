import { quote } from "../../core/debug/quote.ts";
import { Failure } from "../../core/failure.ts";
import type { LanguageName } from "../../core/instruments/markers.ts";
import { CHECKSUM_COMMENT, findInstrumentLanguage } from "../../core/instruments/markers.ts";
import { printable } from "../../core/text/printable.ts";
import { type Insertion, InsertionPoints, type Source } from "./insertion-points.ts";
import type { Language, MarkerRequest } from "./languages/language.ts";

/** How far to look for another line, and how many to try in full, since each try parses the file again. */
const NEARBY = { lines: 200, tries: 4 };

/** Each parser is loaded when it is first needed. */
const LANGUAGES: Record<LanguageName, () => Promise<Language>> = {
  javascript: async () => (await import("./languages/javascript.ts")).javascript,
  python: async () => (await import("./languages/python.ts")).python,
  go: async () => (await import("./languages/go.ts")).go,
  rust: async () => (await import("./languages/rust.ts")).rust,
};

/** The text with a marker before one line. A refusal gives the cause, and a nearby line that would work. */
export async function insertMarker(source: Source, line: number, request: MarkerRequest): Promise<Insertion> {
  const { path, text } = source;
  const name = findInstrumentLanguage(path);
  if (!name) throw new Failure("unsupported", `${path} is not JavaScript, TypeScript, Python, Go or Rust.`);
  const language = await LANGUAGES[name]();
  requireExpression(language, path, "expression", request.expression);
  if (request.condition !== undefined) requireExpression(language, path, "condition", request.condition);

  const parsed = language.read(text, path);
  if (typeof parsed === "string") throw createInvalid(`${path} cannot be instrumented: ${quote(parsed, 300)}.`);
  const places = new InsertionPoints(source, language, parsed);
  if (line > places.count) throw createInvalid(`lineNumber is ${line}, but ${path} ends at line ${places.count}.`);
  const result = await places.insert(line, request);
  if (typeof result !== "string") return result;

  const distances = Array.from({ length: NEARBY.lines }, (_, index) => index + 1);
  const nearby = distances
    .flatMap((away) => [line + away, line - away])
    .filter((other) => !places.findLineProblem(other));
  let advice = "No line near it would do. debug_probe needs no edit.";
  for (const other of nearby.slice(0, NEARBY.tries)) {
    if (typeof (await places.insert(other, request)) === "string") continue;
    advice = `Line ${other} would do.`;
    break;
  }
  throw createInvalid(`Nothing was written: line ${line} of ${path} ${result}. ${advice}`);
}

function requireExpression(language: Language, path: string, argument: string, code: string): void {
  const problem =
    printable(code) !== code || code.includes("\n")
      ? "must be on one line, with no invisible characters"
      : CHECKSUM_COMMENT.test(code)
        ? "holds a marker of its own"
        : language.findExpressionProblem(code, path);
  if (problem) throw createInvalid(`Nothing was written: read as ${language.name}, the ${argument} ${problem}.`);
}

function createInvalid(message: string): Failure {
  return new Failure("invalid_argument", message);
}

import { quote } from "../../core/debug/quote.ts";
import { Failure } from "../../core/failure.ts";
import type { LanguageName } from "../../core/instruments/markers.ts";
import { languageToInstrument } from "../../core/instruments/markers.ts";
import { SEAL } from "../../core/instruments/seal.ts";
import { printable } from "../../core/text/printable.ts";
import type { Language, Request } from "./languages/language.ts";
import { type Insertion, Places, type Source } from "./places.ts";

/** How far to look for another line, and how many to try in full, since each try parses the file again. */
const NEARBY = { lines: 200, tries: 4 };

/** Each parser is loaded when it is first needed. */
const LANGUAGES: Record<LanguageName, () => Promise<Language>> = {
  javascript: async () => (await import("./languages/javascript.ts")).javascript,
  python: async () => (await import("./languages/python.ts")).python,
  go: async () => (await import("./languages/go.ts")).go,
  rust: async () => (await import("./languages/rust.ts")).rust,
};

/** The text with a marker before one line. A refusal names the cause, and a line that would do. */
export async function insertMarker(source: Source, line: number, request: Request): Promise<Insertion> {
  const { path, text } = source;
  const name = languageToInstrument(path);
  if (!name) throw new Failure("unsupported", `${path} is not JavaScript, TypeScript, Python, Go or Rust.`);
  const language = await LANGUAGES[name]();
  requireExpression(language, path, "expression", request.expression);
  if (request.condition !== undefined) requireExpression(language, path, "condition", request.condition);

  const reading = language.read(text, path);
  if (typeof reading === "string") throw invalid(`${path} cannot be instrumented: ${quote(reading, 300)}.`);
  const places = new Places(source, language, reading);
  if (line > places.count) throw invalid(`lineNumber is ${line}, but ${path} ends at line ${places.count}.`);
  const result = await places.insert(line, request);
  if (typeof result !== "string") return result;

  const distances = Array.from({ length: NEARBY.lines }, (_, index) => index + 1);
  const nearby = distances.flatMap((away) => [line + away, line - away]).filter((other) => !places.objectionAt(other));
  let advice = "No line near it would do. debug_probe needs no edit.";
  for (const other of nearby.slice(0, NEARBY.tries)) {
    if (typeof (await places.insert(other, request)) === "string") continue;
    advice = `Line ${other} would do.`;
    break;
  }
  throw invalid(`Nothing was written: line ${line} of ${path} ${result}. ${advice}`);
}

function requireExpression(language: Language, path: string, argument: string, code: string): void {
  const objection =
    printable(code) !== code || code.includes("\n")
      ? "must be on one line, with no invisible characters"
      : SEAL.test(code)
        ? "holds a marker of its own"
        : language.objectionTo(code, path);
  if (objection) throw invalid(`Nothing was written: read as ${language.name}, the ${argument} ${objection}.`);
}

function invalid(message: string): Failure {
  return new Failure("invalid_argument", message);
}

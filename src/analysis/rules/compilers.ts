import { distance } from "fastest-levenshtein";
import type { Change } from "../../core/fixes/change.ts";
import type { NearName } from "../spelling/spelling.ts";
import { type Facts, insertLines, replaceAt } from "./facts.ts";
import { explainNearName, explainNotWritten } from "./misspelling.ts";
import { CERTAIN, LIKELY, POSSIBLE, type Rule, toExplanation } from "./rule.ts";
import { parseRustcSuggestions, type Rename } from "./rustc-suggestions.ts";

/** `file:1:2: message`, as most compilers print it, and tsc's `file(1,2): message`. */
const DIAGNOSTIC = /^(?<file>[^\s:(]{1,300})[:(](?<line>\d+)[:,](?<column>\d+)\)?(?::| -) (?<message>.{1,600})/gm;
const SUGGESTED =
  /(?:[Dd]id you mean:? (?:to write |the \w+ member )?[‘']"?(?<quoted>[^’'"]+)|but (?:does )?have (?:field |method )?(?<bare>\w+))/;
const HEADER = /‘#include (?<header><[\w./]+>)’|include ‘(?<bare><[\w./]+>)’|include the header (?<clang><[\w./]+>)/;

interface Diagnostic {
  at: Pick<Change, "file" | "column"> & { line: number };
  message: string;
}

const suggestedName: Rule = {
  matches: [/[Dd]id you mean|but (?:does )?have |undefined reference to/],
  explain(_, facts) {
    const suggested = parseDiagnostics(facts).flatMap(({ at, message }) => {
      const match = SUGGESTED.exec(message);
      const meant = match?.groups?.quoted ?? match?.groups?.bare;
      // An error's message is untrusted, so only a plain name is ever taken from one.
      if (!match || !meant || !/^[\w$./-]+$/.test(meant)) return [];
      // The wrong word is whichever one in the message is nearest to the suggestion.
      const words = message.slice(0, match.index).match(/[\w$]+/g) ?? [];
      const [wrong] = meant.startsWith(".")
        ? [meant.replace(/\.\w+$/, "")]
        : words.filter((word) => word !== meant).sort((a, b) => measureDistance(a, meant) - measureDistance(b, meant));
      return wrong && (meant.startsWith(".") || measureDistance(wrong, meant) <= Math.max(meant.length / 2, 2))
        ? { ...at, old_string: wrong, new_string: meant }
        : [];
    });
    const judged = suggested.map((change) => ({ change, near: judgeSuggestion(change, facts) }));
    const [{ change: first, near } = {}] = judged;
    if (!first || !near) return undefined;
    // Each error has its own suggestion, and none may be offered with more confidence than it would get alone.
    const changes = judged
      .filter((each) => [near.difference, "slip"].includes(each.near.difference))
      .map(({ change }) => change);
    const asSlip = toExplanation(
      `${first.old_string} at ${first.file}:${first.line} should be ${first.new_string}, as the compiler suggests.`,
      {
        text: `Write ${[...new Set(changes.map(({ new_string }) => new_string))].join(", ")}.`,
        changes,
        confidence: LIKELY,
      },
    );
    return explainNearName(near, asSlip);
  },
};

const missingHeader: Rule = {
  matches: [
    /unknown type name|undeclared|implicit declaration|was not declared|is not a member of|does not name a type|incomplete type/,
  ],
  explain(_, facts) {
    const found = parseDiagnostics(facts).flatMap(({ at, message }) => {
      const [header] = Object.values(HEADER.exec(message)?.groups ?? {}).filter(Boolean);
      // gcc points at where the line belongs. Any other note is at the use.
      return header ? { file: at.file, line: at.column === 1 ? at.line : 1, header } : [];
    });
    const [first] = found;
    if (!first) return undefined;
    const headers = [...new Set(found.filter(({ file }) => file === first.file).map(({ header }) => header))];
    return toExplanation(`${first.file} does not include ${headers.join(" or ")}, which declares what it uses.`, {
      text: `Include ${headers.join(" and ")}.`,
      changes: [insertLines(first.file, first.line, ...headers.map((header) => `#include ${header}`))],
      confidence: CERTAIN,
    });
  },
};

const memberOperator: Rule = {
  matches: [/is a pointer; did you mean to use [‘']->/],
  explain(_, facts) {
    const changes = parseDiagnostics(facts).flatMap(({ at, message }) => {
      const name = /[‘'](\w+)[’'] is a pointer/.exec(message)?.[1];
      return name ? { ...at, old_string: `${name}.`, new_string: `${name}->` } : [];
    });
    if (changes.length === 0) return undefined;
    return toExplanation(`${facts.place} reaches a member of a pointer with a dot.`, {
      text: "Use -> instead.",
      changes,
      confidence: CERTAIN,
    });
  },
};

const missingSemicolon: Rule = {
  matches: [/^(?:expected [‘'];[’']|';' expected)/],
  explain(_, facts) {
    const code = facts.line.trim();
    const changes = /[\w)\]"']$/.test(code) && !code.includes("//") ? facts.replaceOnLine(code, `${code};`) : undefined;
    const cause = `The statement at ${facts.place} has no semicolon.`;
    return changes && toExplanation(cause, { text: "End it with one.", changes, confidence: LIKELY });
  },
};

const unusedGoImport: Rule = {
  matches: [/^"[\w./-]+" imported (?:as \w+ )?and not used/],
  explain(_, facts) {
    const unused = parseDiagnostics(facts).flatMap(({ at, message }) => {
      const name = /^("[\w./-]+") imported (?:as \w+ )?and not used/.exec(message)?.[1];
      const text = facts.lineAt(at.file, at.line);
      return name && text?.includes(name) ? { name, change: replaceAt(at, `${text}\n`, "") } : [];
    });
    // A misspelt use also leaves its import unused, and then both errors are printed.
    if (unused.length === 0 || facts.request.text.includes("undefined: ")) return undefined;
    const names = unused.map(({ name }) => name).join(" or ");
    const cause = `Nothing in ${facts.source?.path} uses ${names}, and Go refuses an unused import.`;
    return toExplanation(cause, {
      text: "Remove the import.",
      changes: unused.map(({ change }) => change),
      confidence: LIKELY,
    });
  },
};

const rustcHelp: Rule = {
  matchesWholeText: true,
  matches: [/^error(?:\[E\d+\])?: .*\n +--> /m],
  explain(_, facts) {
    // A running program can print what looks like a compiler's words.
    const { language, chain } = facts.request;
    const suggestions =
      language === "rust" && /^(?:E\d+)?$/.test(chain[0]?.type ?? "") ? parseRustcSuggestions(facts) : [];
    const [first, ...rest] = suggestions;
    if (!first) return undefined;
    const renamed = first.renames.map(([old, name]) => facts.spelling.compare(old, name));
    const other = renamed.find(({ difference }) => difference === "different");
    if (other) return explainNotWritten(other);
    const isSlip = ([old, name]: Rename): boolean => facts.spelling.compare(old, name).difference === "slip";
    const offered = [first, ...rest.filter(({ renames }) => renames.every(isSlip))];
    const written = first.changes.map(({ new_string }) => new_string.trim()).join(" ");
    // Some suggestions only make it compile: a clone, for one, changes what the program does.
    const isDoubtful =
      /clon|convert|unwrap|expect|ignore|remov/i.test(first.help) ||
      renamed.some(({ difference }) => difference === "doubtful");
    const verb = isDoubtful ? "offers a way to compile, which may not be what was meant" : "can tell what is wanted";
    return toExplanation(`At ${facts.place}, rustc ${verb}: ${first.help}${written && ` (${written})`}.`, {
      text: `Apply the compiler's suggestion${offered.length > 1 ? "s" : ""}.`,
      changes: offered.flatMap(({ changes }) => changes),
      confidence: isDoubtful ? POSSIBLE : LIKELY,
    });
  },
};

export const COMPILER_RULES = [
  missingHeader,
  memberOperator,
  suggestedName,
  missingSemicolon,
  unusedGoImport,
  rustcHelp,
];

function parseDiagnostics(facts: Facts): Diagnostic[] {
  // An exception's message is never read as a compiler's diagnostic, even if it looks like one.
  if (/(?:Error|Exception|panic)$/.test(facts.request.chain[0]?.type ?? "")) return [];
  return [...facts.request.text.matchAll(DIAGNOSTIC)].slice(0, 50).map(({ groups = {} }) => ({
    at: {
      file: facts.resolveFile(groups.file ?? ""),
      line: Number(groups.line) || 1,
      column: Number(groups.column) || 1,
    },
    message: groups.message ?? "",
  }));
}

/** Adding `this.` to a name, or an extension to a path, leaves it the same name. */
function judgeSuggestion({ old_string: written, new_string: existing }: Change, facts: Facts): NearName {
  const bare = existing.startsWith(".") ? written : existing.replace(/^[\w$]+\./, "");
  return { ...facts.spelling.compare(written, bare), existing };
}

function measureDistance(word: string, meant: string): number {
  return distance(word.toLowerCase(), meant.toLowerCase().replace(/^\w+\./, ""));
}

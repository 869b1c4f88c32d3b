import { quote } from "../../core/debug/quote.ts";
import type { Language } from "../../core/errors/language.ts";
import { detectLanguage } from "../../core/errors/paths/file-kinds.ts";
import type { Breakpoint } from "./breakpoint.ts";

const ERROR_CHARS = 200;

/** HTML is listed for the scripts in a page. */
const DEBUGGED: readonly Language[] = ["javascript", "typescript", "html", "python", "go", "c", "cpp", "rust"];
const SPELLINGS: Partial<Record<Language, string>> = {
  csharp: "C#",
  php: "PHP",
  sql: "SQL",
  css: "CSS",
  shell: "shell scripts",
  powershell: "PowerShell",
};

/** Why a breakpoint or a probe has not fired. */
export function explainNoHits(breakpoint: Breakpoint, hasExited: boolean): string {
  const { spec, isLoaded, obstacle, timesFalse, boundLine = spec.line } = breakpoint;
  const threw = describeConditionErrors(breakpoint);
  const wasFalse = timesFalse > 0 ? `Its condition was false ${formatTimes(timesFalse)}.` : undefined;
  if (threw || wasFalse) return [threw, wasFalse].filter(Boolean).join(" ");
  const unsupported = !isLoaded && explainUnsupported(detectLanguage(spec.file ?? ""));
  if (unsupported) return unsupported;
  if (obstacle) return obstacle;
  if (!isLoaded)
    return hasExited ? `The program exited, and ${spec.label} was never loaded.` : `${spec.label} has not been loaded.`;
  const name = spec.function?.names.at(-1);
  if (name) return hasExited ? `The program exited, and ${name} was never called.` : `${name} has not been called.`;
  return hasExited ? `The program exited, and line ${boundLine} never ran.` : `Line ${boundLine} has not run.`;
}

/** Reported even for a breakpoint that did fire. */
export function describeConditionErrors({ timesThrew, conditionError = "" }: Breakpoint): string | undefined {
  if (timesThrew === 0) return undefined;
  return `Its condition threw ${formatTimes(timesThrew)}: ${quote(conditionError, ERROR_CHARS).replace(/\.$/, "")}.`;
}

export function describeMove({ spec, boundLine = spec.line }: Breakpoint): string | undefined {
  return boundLine === spec.line
    ? undefined
    : `Line ${spec.line} of ${spec.label} has no code, so line ${boundLine} stands in.`;
}

function formatTimes(count: number): string {
  return `${count} ${count === 1 ? "time" : "times"}`;
}

/** A sentence for a language that has no debugger, and otherwise undefined. */
export function explainUnsupported(language: Language | undefined): string | undefined {
  if (!language || DEBUGGED.includes(language)) return undefined;
  const name = SPELLINGS[language] ?? language.charAt(0).toUpperCase() + language.slice(1);
  return `Dejabug cannot debug ${name}. It debugs JavaScript, TypeScript, Python, Go, C, C++ and Rust.`;
}

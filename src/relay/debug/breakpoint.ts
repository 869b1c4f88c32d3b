import { quote } from "../../core/debug/quote.ts";
import type { Language } from "../../core/errors/language.ts";
import { detectLanguage } from "../../core/errors/paths/file-kinds.ts";
import type { SourceFunction } from "../syntax/source-function.ts";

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

export interface BreakpointSpec {
  id: string;
  /** For answers: the file, or the pattern that stands for it. */
  label: string;
  /** Whether the breakpoint applies to the file at this root-relative path. */
  covers(path: string): boolean;
  /** Root-relative. Absent when a pattern picks the files. */
  file?: string | undefined;
  /** Counting from 1, in the source as it was written. */
  line: number;
  condition?: string | undefined;
  /** If set, the breakpoint is at the start of this function, or with `isAtReturn` at its returns. */
  function?: SourceFunction | undefined;
  isAtReturn?: boolean;
}

/** A breakpoint or a probe, with the counts and flags that say why it has or has not fired. Debuggers update them. */
export class Breakpoint {
  readonly spec: BreakpointSpec;
  /** Whether the program has loaded its file. */
  isLoaded = false;
  /** The line that it was bound to. That is a later one if the requested line has no code. */
  boundLine: number | undefined;
  /** Why it could not be bound, as a sentence. */
  obstacle: string | undefined;
  /** Its function begins with a loop, so one call can reach it many times. */
  isRepeated = false;
  /** Its function returns at the first place where it can be stopped. */
  isAlsoReturn = false;
  hits = 0;
  timesFalse = 0;
  timesThrew = 0;
  /** What its condition last threw. */
  conditionError: string | undefined;

  constructor(spec: BreakpointSpec) {
    this.spec = spec;
  }

  /** Counts one evaluation of its condition, and says whether that held. A string is the error that it threw. */
  countCondition(outcome: boolean | string): boolean {
    if (outcome === false) this.timesFalse++;
    if (typeof outcome === "string") {
      this.timesThrew++;
      this.conditionError = outcome;
    }
    return outcome === true;
  }
}

/** The breakpoints that have no condition, or whose condition holds. `evaluate` gives its truth, or its error. */
export async function filterByCondition(
  breakpoints: Breakpoint[],
  evaluate: (condition: string) => Promise<boolean | string>,
): Promise<Breakpoint[]> {
  const met: Breakpoint[] = [];
  for (const breakpoint of breakpoints) {
    const { condition } = breakpoint.spec;
    if (!condition || breakpoint.countCondition(await evaluate(condition))) met.push(breakpoint);
  }
  return met;
}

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

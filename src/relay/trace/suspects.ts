import { previewAll } from "../../core/debug/preview.ts";
import type { Variable } from "../../core/debug/value.ts";
import { MAX_SUSPECTS, type Suspect } from "../../core/protocol/trace.ts";
import { counted } from "../../core/text/counted.ts";
import { describeName, describeSite, describeValue } from "./describe.ts";
import { type Call, findLine, listCallers } from "./failing-run.ts";
import type { Snapshot } from "./format.ts";
import { type Candidate, type Evidence, listCandidates, type Signals } from "./signals.ts";
import { siteKind, siteLine } from "./site.ts";
import type { Sources } from "./sources.ts";
import { CALLED } from "./spectrum.ts";
import { listVariables, readHead } from "./statements.ts";
import { WEIGHTS } from "./weights.ts";
import { listWords } from "./words.ts";

/** Of all candidates' odds. With less for the first, nothing stands out. */
const CLEAR_SHARE = 0.2;
/** A function with less than this is not worth a reader's time. */
const LEAST_SHARE = 0.002;
const VALUES_CHARS = [330, 230, 170, 130, 130];

export interface Ranked extends Candidate {
  /** Its share of all candidates' odds of being at fault. */
  share: number;
  site: number | undefined;
  line: number;
  call: Call | undefined;
}

/** Every function that the failing test ran, the most suspect first. */
export function rankFunctions(evidence: Evidence): Ranked[] {
  const candidates = listCandidates(evidence);
  const odds = candidates.map(({ signals }) => Math.exp(weigh(signals)));
  const total = odds.reduce((sum, each) => sum + each, 0);
  return candidates
    .map((candidate, index) => ({ ...candidate, share: (odds[index] ?? 0) / total, ...locate(candidate, evidence) }))
    .sort((a, b) => b.share - a.share);
}

function weigh(signals: Signals): number {
  const weights: Record<string, number> = WEIGHTS;
  return Object.entries(signals).reduce((sum, [name, value]) => sum + value * (weights[name] ?? 0), 0);
}

export function chooseSuspects(ranked: Ranked[]): Ranked[] {
  return ranked.filter(({ share }) => share >= LEAST_SHARE).slice(0, MAX_SUSPECTS);
}

export function standsOut([first]: Ranked[]): boolean {
  return first !== undefined && first.share >= CLEAR_SHARE;
}

export function describeSuspect(suspect: Ranked, rank: number, evidence: Evidence, sources: Sources): Suspect {
  const { func, line, call } = suspect;
  const text = readHead(evidence.readLines(func.path), line);
  const variables = call ? findValues(call, line, listVariables(text)) : [];
  const mentioned = new Set(text.match(/[\w$]+/g));
  return {
    file: func.path,
    line,
    function: describeName(func),
    why: listReasons(suspect, evidence).slice(0, 2).join(" "),
    code: sources.show(func.path, line),
    values: variables.length > 0 ? previewAll(variables, VALUES_CHARS[rank] ?? 0, mentioned) : undefined,
    call: call?.id,
  };
}

/** The line that threw or, failing that, the one with the most against it. */
function locate({ func, sites, calls, made }: Candidate, evidence: Evidence): Pick<Ranked, "site" | "line" | "call"> {
  const { run, spectrum, readLines, changes } = evidence;
  const onStack = run.stack.find((call) => call.func === func);
  const title = listWords(run.unit.name ?? "");
  const fewest = Math.min(...sites.map((site) => spectrum.countPassing(func, site)));
  const isTelling = fewest < spectrum.countPassing(func, CALLED);
  const scoreSite = (site: number): number => {
    const line = siteLine(site);
    const words = [...listWords(readLines(func.path)?.[line - 1] ?? "")].filter((word) => title.has(word));
    return (
      (isTelling && spectrum.countPassing(func, site) === fewest ? (fewest === 0 ? 2 : 1) : 0) +
      (onStack && findLine(onStack) === line ? (onStack === run.stack[0] ? 4 : 1.5) : 0) +
      (changes.lines.get(func.path)?.has(line) ? 2.5 : 0) +
      (made?.line === line ? 0.8 : 0) +
      Math.min(words.length, 2) * 0.3 +
      (siteKind(site) === "statement" ? 0 : 0.1)
    );
  };
  const scores = sites.map(scoreSite);
  const best = Math.max(...scores);
  // Of a branch that only the failing test takes, its start says most. With nothing to go by, the last line does.
  const site = sites[best >= 1 ? scores.indexOf(best) : scores.lastIndexOf(best)];
  const line = site === undefined ? (onStack ? findLine(onStack) : func.line) : siteLine(site);
  const ranIt = calls.filter(({ steps }) => steps.some((step) => step.site === site));
  const preferred = [onStack, made?.call].find((call) => call && ranIt.includes(call));
  const nearest = ranIt.filter(({ statement }) => statement === ranIt.at(-1)?.statement);
  return { site, line, call: preferred ?? nearest[0] ?? onStack ?? calls.at(-1) };
}

/** The variables of a line as they were when it first ran, and what it wrote. With none, the call's arguments. */
function findValues({ func, args, self, steps }: Call, line: number, names: string[]): Variable[] {
  const known = new Map<string, Snapshot>(args.map((value, index) => [func.params[index] ?? "", value]));
  const given = [...known].map(([name, value]) => ({ name, value }));
  for (const { name, value } of self?.members ?? []) known.set(`this.${name}`, value).set(`self.${name}`, value);
  const reached = steps.findIndex(({ site }) => siteLine(site) === line);
  const left = steps.findIndex(({ site }, index) => index > reached && siteLine(site) !== line);
  for (const { name, value } of steps.slice(0, left < 0 ? undefined : left)) if (name && value) known.set(name, value);
  const used = [...new Set(names)].flatMap((name) => {
    const value = known.get(name);
    return value && !value.text.startsWith("[function") ? { name, value } : [];
  });
  return used.length > 0 ? used : given;
}

/** Each is a fact of the run that a person can check, the most telling first. */
function listReasons(
  { func, site, call, made, signals, sharedWords }: Ranked,
  { run, spectrum, checked, changes }: Evidence,
): string[] {
  const subject = run.unit.name === undefined ? "the run" : "the failing test";
  const passing = spectrum.countPassing(func, CALLED);
  const atSite = site === undefined ? passing : spectrum.countPassing(func, site);
  const [thrower] = run.stack;
  const caller = listCallers(call?.parent).find((each) => !each.func.isTest);
  const value = checked && describeValue(made?.name ?? func.name, checked.target, 50);
  const reasons = [
    thrower?.func === func && (thrower.threw ? "The error is thrown here." : "It was still running at the end."),
    signals.changed > 0 && (changes.isCommitted ? "The last commit changed it." : "It has uncommitted changes."),
    site !== undefined &&
      atSite === 0 &&
      passing > 0 &&
      `${capitalise(describeSite(site))} only in what failed, and in none of the ${counted(passing, "passing test")} that reach this function.`,
    made &&
      (checked?.isWrong
        ? `The wrong value ${value} first appears in it, at line ${made.line}.`
        : `The value that the test checks is made in it, at line ${made.line}.`),
    passing === 0 &&
      spectrum.passingCount > 0 &&
      `None of the ${counted(spectrum.passingCount, "passing test")} calls it.`,
    signals.onStack > 0 &&
      thrower?.func !== func &&
      (thrower?.threw ? "The error passes through it." : "It was waiting on a call at the end."),
    atSite > 0 &&
      atSite * 3 <= spectrum.passingCount &&
      `Only ${atSite} of ${spectrum.passingCount} passing tests reach this line.`,
    !made && signals.passedValue > 0 && `The ${checked?.isWrong ? "wrong" : "checked"} value passes through it.`,
    signals.nameInTitle >= 0.5 && "The test's name has its name.",
    call && !caller && (run.unit.name === undefined ? "It is the outermost call." : "The test calls it directly."),
    sharedWords.length > 0 && `Its code has words of the test's name: ${sharedWords.slice(0, 3).join(", ")}.`,
  ].filter((reason) => typeof reason === "string");
  return reasons.length > 0
    ? reasons
    : [`It runs in ${subject}${caller ? `, called by ${describeName(caller.func)}` : ""}. Nothing more points to it.`];
}

function capitalise(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

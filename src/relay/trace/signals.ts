import { baseName } from "../../core/text/posix-path.ts";
import type { Changes } from "./changes.ts";
import type { Checked } from "./checked-value.ts";
import { type Call, type FailingRun, isRelevant, listCallers, type ReadLines, type Role } from "./failing-run.ts";
import { type Hop, listSightings } from "./origin.ts";
import type { Func } from "./recording.ts";
import { siteLine } from "./site.ts";
import { CALLED, identifyFunction, type Spectrum } from "./spectrum.ts";
import { listWords, weighByRarity } from "./words.ts";

const RELEVANCE: Record<Role, number> = { failing: 1, leading: 0.8, setup: 0.6, earlier: 0.15, checked: 0 };
const BODY_LINES = 600;

export type Signals = Record<string, number> & Record<"changed" | "onStack" | "passedValue" | "nameInTitle", number>;
export interface Evidence {
  run: FailingRun;
  spectrum: Spectrum;
  checked: Checked | undefined;
  readLines: ReadLines;
  /** The names of the tests that passed. */
  passedNames: string[];
  changes: Changes;
}

/** A function that the failing test ran, and what speaks against it. */
export interface Candidate {
  func: Func;
  /** Its calls and the sites that they ran: in the statements that bear on the failure, if it ran in any. */
  calls: Call[];
  sites: number[];
  /** Where the checked value first appears, if that is here. */
  made: Hop | undefined;
  /** The test's words that its code has too, the rarest first. */
  sharedWords: string[];
  signals: Signals;
}

export function listCandidates(evidence: Evidence): Candidate[] {
  const { run, spectrum, checked, readLines, changes } = evidence;
  const ran = gatherFunctions(run);
  const bodies = new Map(ran.map(({ func }) => [func, listWords(readBody(func, readLines))]));
  const [inCode, inNames] = [weighByRarity([...bodies.values()]), weighByRarity(evidence.passedNames.map(listWords))];
  const testName = run.unit.name ?? "";
  const title = listWords(testName);
  const code = listWords(
    run.statements
      .filter(isRelevant)
      .map(({ text }) => text)
      .join(" "),
  );
  const message = listWords(run.error?.message.slice(0, 300) ?? "");
  const testFile = listWords(baseName(run.unit.file ?? run.failed?.path ?? ""));
  const origin = checked?.hops.findLast(({ call, kind }) => !call.func.isTest && kind !== "passed");
  const isInput = checked?.hops.at(-1)?.call.func.isTest || checked?.hops.at(-1)?.kind === "passed";
  const sum = (words: Set<string>, among: Set<string>, weigh: (word: string) => number): number =>
    [...words].reduce((total, word) => total + (among.has(word) ? weigh(word) : 0), 0);

  const own = run.calls.filter(({ func }) => !func.isTest);
  const ends = own.map(({ end }) => end ?? Number.POSITIVE_INFINITY).sort((a, b) => b - a);
  const literals = listLiterals(run);
  const seen = new Map(ran.map(({ func, calls }) => [func, listSeen(calls, literals)]));
  const inValues = weighByRarity([...seen.values()]);
  const callbacks = run.calls.filter(
    ({ func, parent, statement }) => func.isTest && parent && !parent.func.isTest && isRelevant(statement),
  );
  const testPath = run.failed?.path ?? run.unit.file ?? "";
  const pathWords = new Map(ran.map(({ func }) => [func, listWords(func.path)]));
  const inPaths = weighByRarity([...pathWords.values()]);
  const testPathWords = listWords(testPath);
  const related = (func: Func): number => sum(pathWords.get(func) ?? new Set(), testPathWords, inPaths);
  const mostRelated = Math.max(0.3, ...ran.map(({ func }) => related(func)));
  const rare = ran.filter(({ func, sites }) =>
    [CALLED, ...sites].some((site) => spectrum.countPassing(func, site) === 0),
  ).length;
  const divergent = own
    .filter(({ statement }) => isRelevant(statement))
    .flatMap((call) =>
      spectrum.countPassing(call.func, CALLED) > 0
        ? call.steps
            .filter(({ site }) => spectrum.countPassing(call.func, site) === 0)
            .slice(0, 1)
            .map(({ at }) => ({ at, func: call.func }))
        : [],
    )
    .sort((a, b) => a.at - b.at)[0];
  const wanted = new Set([...title, ...code]);

  return ran.map(({ func, calls, sites, relevance, count }): Candidate => {
    const body = bodies.get(func) ?? new Set();
    const name = listWords(func.name.replace(/^.* in | callback$/, "").replace(/^.*\.(?!_)/, ""));
    const owner = listWords(func.name);
    const file = listWords(baseName(func.path));
    const lines = new Set(sites.map(siteLine));
    const passing = spectrum.countPassing(func, CALLED);
    const leastPassing = Math.min(passing, ...sites.map((site) => spectrum.countPassing(func, site)));
    const depth = Math.min(12, ...calls.map((call) => listCallers(call.parent).filter(isSubstantial).length));
    const onStack = run.stack.findIndex((call) => call.func === func);
    const made = origin?.call.func === func && !isInput ? origin : undefined;
    const share = (words: Set<string>, among: Set<string>): number =>
      sum(words, among, () => 1) / Math.max(words.size, 1);
    const both = (word: string): number => inCode(word) * inNames(word);
    const sharedWords = [...title].filter((word) => body.has(word)).sort((a, b) => both(b) - both(a));
    const lastEnd = Math.max(0, ...calls.map(({ end }) => end ?? Number.POSITIVE_INFINITY));
    const later = ends.findIndex((end) => end <= lastEnd);
    const source = (readLines(func.path) ?? []).slice(func.line - 1, Math.min(func.endLine, func.line + BODY_LINES));
    const lineScore = (text: string): number =>
      sum(listWords(text), wanted, (w) => (title.has(w) ? both(w) : inCode(w) * 0.5));
    const signals = {
      bestLine: Math.log1p(Math.max(0, ...source.map(lineScore))),
      bestRunLine: Math.log1p(
        Math.max(0, ...[...lines].map((line) => lineScore(readLines(func.path)?.[line - 1] ?? ""))),
      ),
      titleDensity: (sum(title, body, both) / Math.sqrt(body.size + 4)) * 3,
      recency: later < 0 ? 0 : 1 - Math.log1p(later) / Math.log(ends.length + 1),
      seesLiteral: Math.max(0, ...[...(seen.get(func) ?? [])].map(inValues)),
      callsTest: callbacks.some(({ parent }) => parent?.func === func) ? 1 : 0,
      direct: calls.some(({ parent, statement }) => statement.role === "failing" && (!parent || parent.func.isTest))
        ? 1
        : 0,
      failing: relevance === 1 ? 1 : 0,
      isRelevant: relevance >= 0.6 ? 1 : 0,
      newBranch: passing > 0 && leastPassing === 0 ? 1 : 0,
      neverPassed: passing === 0 && spectrum.passingCount > 0 ? 1 : 0,
      branches:
        Math.log1p(
          source.filter((text) => /\b(?:if|elif|case|while|for|catch|except)\b|\?|&&|\|\|/.test(text)).length,
        ) / 3,
      threw: calls.some(({ threw, children }) => threw && !children.some((child) => child.threw)) ? 1 : 0,
      pathWords: related(func) / mostRelated,
      titleInPath: Math.min(1, sum(pathWords.get(func) ?? new Set(), title, inPaths)),
      uniqueRare: leastPassing === 0 ? 1 / Math.sqrt(rare) : 0,
      diverges: divergent?.func === func ? 1 : 0,
      delegates: calls.length > 0 && calls.every((call) => !isSubstantial(call) && call.children.length === 1) ? 1 : 0,
      logDepth: Math.log1p(depth) / 2,
      sizeCapped: Math.min(Math.log1p(lines.size), 2.5) / 2.5,
      selfShare: Math.log1p(calls.reduce((all, { steps }) => Math.max(all, steps.length), 0)) / 5,
      fragment: checked?.fragment?.hop.call.func === func ? 1 : 0,
      loses: checked?.losers?.some((call) => call.func === func) ? 1 : 0,
      madeWrong: made && checked?.isWrong && !checked.fragment ? 1 : 0,
      madeOrFragment: (checked?.fragment ? checked.fragment.hop.call.func === func : made) ? 1 : 0,
      fragmentCaller: listCallers(checked?.fragment?.hop.call).some((call) => call.func === func) ? 1 : 0,
      returnsArgument:
        calls.length > 0 &&
        calls.every(({ args, result }) => result?.kind === "string" && args.some(({ text }) => text === result.text))
          ? 1
          : 0,
      tiny: lines.size <= 1 ? 1 : 0,
      huge: func.endLine - func.line > 200 ? 1 : 0,
      noResult: calls.every(({ result }) => !result || /^(?:undefined|None)$/.test(result.text)) ? 1 : 0,
      special: /__\w+__$|^new /.test(func.name) ? 1 : 0,
      nested: / callback|^function|lambda/.test(func.name) ? 1 : 0,
      leaf: calls.every(({ children }) => children.length === 0) ? 1 : 0,
      relevance,
      spectrum: Math.max(spectrum.score(func, CALLED), ...sites.map((site) => spectrum.score(func, site))),
      rarity: 1 - Math.log1p(leastPassing) / Math.log(spectrum.passingCount + 2),
      functionRarity: 1 - Math.log1p(passing) / Math.log(spectrum.passingCount + 2),
      inAllFailures: spectrum.countFailing(func, CALLED) / spectrum.failingCount,
      size: Math.log1p(lines.size) / 4,
      length: Math.log1p(func.endLine - func.line) / 5,
      nearTest: 1 / (1 + depth),
      depth: depth / 12,
      repeats: Math.min(Math.log10(count), 3) / 3,
      nameInTitle: share(name, title),
      nameInCode: share(name, code),
      ownerInTitle: Math.min(sum(owner, title, both), 1),
      nameInFile: share(testFile, owner),
      sameFile: share(file, testFile),
      titleInBody: Math.log1p(sum(title, body, both)),
      codeInBody: Math.log1p(sum(code, body, (word) => inCode(word) ** 2)),
      messageInBody: Math.log1p(sum(message, body, (word) => inCode(word) ** 2)),
      onStack: onStack < 0 ? 0 : 1,
      nearThrow: onStack < 0 ? 0 : 1 / (1 + onStack),
      madeValue: made ? 1 : 0,
      passedValue: checked?.hops.some(({ call, kind }) => call.func === func && kind !== "passed") ? 1 : 0,
      changed: [...lines].some((line) => changes.lines.get(func.path)?.has(line)) ? 1 : 0,
    };
    return { func, calls, sites, made, sharedWords, signals };
  });
}

/** A function that only hands its work to another does not put that one further from the test. */
function isSubstantial({ func, steps, children }: Call): boolean {
  return !func.isTest && (children.length > 1 || new Set(steps.map(({ site }) => siteLine(site))).size > 2);
}

/** The strings that the test's own statements spell out. */
function listLiterals({ statements }: FailingRun): Set<string> {
  const texts = statements
    .filter(isRelevant)
    .flatMap(({ text }) => [...text.matchAll(/(["'`])((?:(?!\1)[^\\\n]){2,80})\1|\b\d{2,}(?:\.\d+)?\b/g)]);
  return new Set(texts.map((match) => match[2] ?? match[0]));
}

function listSeen(calls: Call[], literals: Set<string>): Set<string> {
  const values = calls.flatMap(listSightings).map(({ holder }) => holder);
  return new Set(values.flatMap(({ text }) => (literals.has(text) ? text : [])));
}

function readBody({ path, line, endLine }: Func, readLines: ReadLines): string {
  return (
    readLines(path)
      ?.slice(line - 1, Math.min(endLine, line + BODY_LINES))
      .join("\n") ?? ""
  );
}

interface Ran extends Pick<Candidate, "func" | "calls" | "sites"> {
  relevance: number;
  count: number;
}

function gatherFunctions({ statements, calls }: FailingRun): Ran[] {
  const all = new Map<string, Ran>();
  for (const statement of statements.toSorted((a, b) => RELEVANCE[b.role] - RELEVANCE[a.role])) {
    for (const [func, { count, sites }] of statement.coverage) {
      const ran = all.get(identifyFunction(func)) ?? {
        func,
        calls: [],
        sites: [],
        relevance: RELEVANCE[statement.role],
        count: 0,
      };
      all.set(identifyFunction(func), ran);
      if (ran.count > 0 && ran.relevance >= RELEVANCE.setup && !isRelevant(statement)) continue;
      ran.count += count;
      ran.sites = [...new Set([...ran.sites, ...sites])];
    }
  }
  for (const call of calls) {
    const ran = all.get(identifyFunction(call.func));
    if (ran && (isRelevant(call.statement) || ran.relevance < RELEVANCE.setup)) ran.calls.push(call);
  }
  return [...all.values()];
}

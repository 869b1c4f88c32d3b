import { quote } from "../../core/debug/quote.ts";
import { Failure } from "../../core/failure.ts";
import type { TraceReport } from "../../core/protocol/trace.ts";
import { formatCount } from "../../core/text/counted.ts";
import { findNearest } from "../../core/text/nearest.ts";
import { describeCall, describeName, describeSite } from "./describe.ts";
import { isRelevant } from "./failing-run.ts";
import { type Evidence, type Ranked, rankFunctions } from "./ranking.ts";
import type { Func, Recording } from "./record.ts";
import { decodeSiteKind, decodeSiteLine } from "./site.ts";
import { CALLED, identifyFunction } from "./spectrum.ts";

const SHOWN = { failing: 12, passing: 6, sites: 8 };
const CHARS = { call: 220, test: 70 };

/** `asked` is a name such as `total` or `Cart.total`, a `file:name`, or a `file:line` inside the function. */
export function showFunction(asked: string, evidence: Evidence): TraceReport {
  const { recording, runs, spectrum, sources } = evidence;
  const ranked = rankFunctions(evidence);
  const [func, ...namesakes] = findFunctions(asked, recording, ranked);
  const isIt = (other: Func | undefined): boolean =>
    other !== undefined && identifyFunction(other) === identifyFunction(func);
  const label = (test: string | undefined): string => (test === undefined ? "" : `  [${quote(test, CHARS.test)}]`);

  const [first] = runs;
  const all = runs.flatMap((run) => run.calls.filter((call) => isIt(call.func)).map((call) => ({ call, run })));
  const importance = ({ call, run }: (typeof all)[number]): number =>
    Number(isRelevant(call.statement)) * 2 + Number(run === first);
  const byImportance = all.toReversed().sort((a, b) => importance(b) - importance(a));
  const kept = new Set(byImportance.slice(0, SHOWN.failing));
  const failing = all
    .filter((each) => kept.has(each))
    .map(({ call, run }) => {
      const test = run === first ? "" : label(run.unit.name);
      const remark = call.statement.role === "checked" ? "  [for an assertion that passed]" : test;
      return `#${call.id} ${describeCall(call.func, call, CHARS.call)}${remark}`;
    });
  const passing = recording.passed.flatMap(({ name, calls }) =>
    calls.filter(({ fn }) => isIt(recording.functions.get(fn))).map((call) => ({ call, name })),
  );

  const sites = ranked.find((each) => isIt(each.func))?.sites ?? [];
  const listSites = (some: number[]): string[] | undefined => {
    const lines = new Map(some.toSorted((a, b) => a - b).map((site) => [decodeSiteLine(site), site]));
    const shown = [...lines].slice(0, SHOWN.sites).map(([line, site]) => {
      const how = decodeSiteKind(site) === "statement" ? "" : `  [${describeSite(site)}]`;
      return `${line}: ${sources.show(func.path, line) ?? ""}${how}`;
    });
    return shown.length > 0
      ? [...shown, ...(lines.size > SHOWN.sites ? [`…+${lines.size - SHOWN.sites}`] : [])]
      : undefined;
  };
  const passingCount = spectrum.countPassing(func, CALLED);
  const callCount = runs
    .flatMap(({ statements }) => statements.flatMap(({ coverage }) => [...coverage]))
    .reduce((sum, [each, { count }]) => sum + (isIt(each) ? count : 0), 0);
  const others = namesakes.slice(0, 5).map(({ path, line }) => `${path}:${line}`);
  return {
    function: `${describeName(func)} at ${func.path}:${func.line}: ${formatCount(callCount, "call")} in what failed, and called by ${formatCount(passingCount, "passing test")}`,
    failing,
    passing: passing
      .slice(0, SHOWN.passing)
      .map(({ call, name }) => describeCall(func, call, CHARS.call) + label(name)),
    only_failing:
      passingCount > 0 ? listSites(sites.filter((site) => spectrum.countPassing(func, site) === 0)) : undefined,
    only_passing:
      sites.length > 0 ? listSites(spectrum.listPassingSites(func).filter((site) => !sites.includes(site))) : undefined,
    notes: others.length > 0 ? [`Also of that name: ${others.join(", ")}. Pass one as function.`] : undefined,
  };
}

function findFunctions(asked: string, { functions }: Recording, ranked: Ranked[]): [Func, ...Func[]] {
  const [, file = "", wanted = asked] = /^(.+\.\w+):(.+)$/.exec(asked.trim()) ?? [];
  const all = [...ranked.map(({ func }) => func), ...functions.values()].filter(
    ({ path, isTest }) => !isTest && `/${path}`.endsWith(file && `/${file}`),
  );
  const line = /^\d+$/.test(wanted) ? Number(wanted) : undefined;
  const named = all.filter(
    ({ name }) =>
      name === wanted || name.endsWith(`.${wanted}`) || name.endsWith(` ${wanted}`) || wanted.endsWith(`.${name}`),
  );
  const around = all
    .filter((func) => line && func.line <= line && line <= func.endLine)
    .sort((a, b) => b.line - a.line);
  const [first, ...rest] = new Map(
    [...around.slice(0, 1), ...named].map((func) => [identifyFunction(func), func]),
  ).values();
  if (first) return [first, ...rest];
  const names = all.map(({ name }) => name);
  const near = findNearest(wanted, names);
  throw new Failure(
    "not_found",
    `This trace has no function ${quote(asked, 100)}.${near ? ` It has ${quote(near, 100)}.` : ""} Only the project's own functions are recorded.`,
  );
}

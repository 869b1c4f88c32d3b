// The three ways to look closer at a trace: at a function, at one call, and at where a value came from.

import { quote } from "../../core/debug/quote.ts";
import { Failure } from "../../core/failure.ts";
import type { TraceReport } from "../../core/protocol/trace.ts";
import { counted } from "../../core/text/counted.ts";
import { nearest } from "../../core/text/nearest.ts";
import { describeCall, describeName, describeSite, describeValue } from "./describe.ts";
import { type Call, type FailingRun, isRelevant, listCallers } from "./failing-run.ts";
import type { Ranked } from "./ranking.ts";
import type { Func, Recording } from "./recording.ts";
import { siteKind, siteLine } from "./site.ts";
import type { Sources } from "./sources.ts";
import { CALLED, identifyFunction, type Spectrum } from "./spectrum.ts";

const SHOWN = { failing: 12, passing: 6, sites: 8, callers: 6, lines: 70 };
const CHARS = { call: 220, head: 600, value: 160, test: 70 };

export interface Subject {
  recording: Recording;
  runs: FailingRun[];
  ranked: Ranked[];
  spectrum: Spectrum;
  sources: Sources;
}

/** `asked` is a name such as `total` or `Cart.total`, a `file:name`, or a `file:line` inside the function. */
export function showFunction(asked: string, { recording, runs, ranked, spectrum, sources }: Subject): TraceReport {
  const [func, ...namesakes] = findFunctions(asked, recording, ranked);
  const isIt = (other: Func | undefined): boolean =>
    other !== undefined && identifyFunction(other) === identifyFunction(func);
  const label = (test: string | undefined): string => (test === undefined ? "" : `  [${quote(test, CHARS.test)}]`);

  const [first] = runs;
  const all = runs.flatMap((run) => run.calls.filter((call) => isIt(call.func)).map((call) => ({ call, run })));
  const importance = ({ call, run }: (typeof all)[number]): number =>
    Number(isRelevant(call.statement)) * 2 + Number(run === first);
  const kept = new Set(
    all
      .toReversed()
      .sort((a, b) => importance(b) - importance(a))
      .slice(0, SHOWN.failing),
  );
  const failing = all
    .filter((each) => kept.has(each))
    .map(({ call, run }) => {
      const remark =
        call.statement.role === "checked"
          ? "  [for an assertion that passed]"
          : run === first
            ? ""
            : label(run.unit.name);
      return `#${call.id} ${describeCall(call.func, call, CHARS.call)}${remark}`;
    });
  const passing = recording.passed.flatMap(({ name, calls }) =>
    calls.filter(({ fn }) => isIt(recording.functions.get(fn))).map((call) => ({ call, name })),
  );

  const sites = ranked.find((each) => isIt(each.func))?.sites ?? [];
  const listSites = (some: number[]): string[] | undefined => {
    const lines = new Map(some.toSorted((a, b) => a - b).map((site) => [siteLine(site), site]));
    const shown = [...lines].slice(0, SHOWN.sites).map(([line, site]) => {
      const how = siteKind(site) === "statement" ? "" : `  [${describeSite(site)}]`;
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
  return {
    function: `${describePlace(func)}: ${counted(callCount, "call")} in what failed, and called by ${counted(passingCount, "passing test")}`,
    failing,
    passing: passing
      .slice(0, SHOWN.passing)
      .map(({ call, name }) => describeCall(func, call, CHARS.call) + label(name)),
    only_failing:
      passingCount > 0 ? listSites(sites.filter((site) => spectrum.countPassing(func, site) === 0)) : undefined,
    only_passing:
      sites.length > 0 ? listSites(spectrum.listPassingSites(func).filter((site) => !sites.includes(site))) : undefined,
    notes:
      namesakes.length > 0
        ? [
            `Also of that name: ${namesakes
              .slice(0, 5)
              .map(({ path, line }) => `${path}:${line}`)
              .join(", ")}. Pass one as function.`,
          ]
        : undefined,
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
  const near = nearest(
    wanted,
    all.map(({ name }) => name),
  );
  throw new Failure(
    "not_found",
    `This trace has no function ${quote(asked, 100)}.${near ? ` It has ${quote(near, 100)}.` : ""} Only the project's own functions are recorded.`,
  );
}

export function describePlace(func: Func): string {
  return `${describeName(func)} at ${func.path}:${func.line}`;
}

export function findCall(id: number, runs: FailingRun[]): { call: Call; run: FailingRun } {
  for (const run of runs) {
    const call = run.calls.find((each) => each.id === id);
    if (call) return { call, run };
  }
  throw new Failure("not_found", `This trace has no call ${id}. Calls are numbered with # in its answers.`);
}

export function showCall(id: number, { runs, sources }: Subject): TraceReport {
  const { call } = findCall(id, runs);
  const { func, steps, children, self, skippedSteps, isLate } = call;
  const events = [...steps, ...children.filter(({ isCallback }) => !isCallback)].sort((a, b) => a.at - b.at);
  const rows: { line: number; remarks: string[] }[] = [];
  let sitesOfRow = new Set<number>();
  for (const event of events) {
    if ("site" in event && !event.name && (siteLine(event.site) !== rows.at(-1)?.line || sitesOfRow.has(event.site))) {
      rows.push({ line: siteLine(event.site), remarks: [] });
      sitesOfRow = new Set();
    }
    const remarks = rows.at(-1)?.remarks ?? [];
    if ("func" in event) remarks.push(`#${event.id} ${describeCall(event.func, event, CHARS.value)}`);
    else if (event.name && event.value)
      remarks.push(`${quote(event.name, 60)} = ${describeValue(event.name, event.value, CHARS.value)}`);
    else if (sitesOfRow.add(event.site) && /true|false/.test(siteKind(event.site))) remarks.push(siteKind(event.site));
  }

  const texts = rows.map(({ line, remarks }, index) => {
    const code = sources.show(func.path, line) ?? "";
    const said = [
      ...remarks.slice(0, 4),
      ...(remarks.length > 4 ? ["…", remarks.at(-1)] : []),
      ...readPythonBranch(func, line, rows[index + 1]?.line, sources),
    ];
    return `${line}: ${code}${said.length > 0 ? `  ⇒ ${said.join("; ")}` : ""}`;
  });
  const half = SHOWN.lines / 2;
  const left = Math.max(texts.length - SHOWN.lines, 0);
  const notes = [
    steps.length === 0 && "This function was called too often for this call's lines to be kept. See its first call.",
    skippedSteps && `${skippedSteps} steps in the middle of this call were not kept.`,
    isLate && "Objects here were read when the test ended, so they may have changed since the call.",
  ].filter((note) => typeof note === "string");
  return {
    call: `#${id} ${describeCall(func, call, CHARS.head)}  [${func.path}:${func.line}]`,
    callers: listCallers(call.parent)
      .slice(0, SHOWN.callers)
      .map(
        (caller, index, all) =>
          `#${caller.id} ${describeName(caller.func)} at ${caller.func.path}:${(all[index - 1] ?? call).from ?? caller.func.line}`,
      ),
    lines: [
      ...(self ? [`${func.path.endsWith(".py") ? "self" : "this"} = ${describeValue("", self, CHARS.call)}`] : []),
      ...(left > 0 ? [...texts.slice(0, half), `… ${counted(left, "more line")}`, ...texts.slice(-half)] : texts),
    ],
    notes: notes.length > 0 ? notes : undefined,
  };
}

/** Python reports lines and not conditions. A condition held if the next line to run is in its block. */
function readPythonBranch({ path }: Func, line: number, next: number | undefined, sources: Sources): string[] {
  const lines = sources.readLines(path) ?? [];
  const indent = (at: number): number => lines[at - 1]?.search(/\S/) ?? 0;
  if (
    !path.endsWith(".py") ||
    !/^\s*(?:if|elif|while)\b.*(?::|[(\\,]|\b(?:and|or))\s*(?:#.*)?$/.test(lines[line - 1] ?? "")
  )
    return [];
  const between = next === undefined ? [] : lines.slice(line, next);
  const leavesBlock = between.some((text, at) => /^\s*\w/.test(text) && indent(line + 1 + at) <= indent(line));
  return [String(next !== undefined && next > line && !leavesBlock)];
}

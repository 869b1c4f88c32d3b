import { type FailingRun, isRelevant } from "./failing-run.ts";
import type { Func, Recording } from "./record.ts";

/** A pseudo-site that counts calls of a function, whichever lines ran. */
export const CALLED = -1;

type Counts = Map<string, Map<number, number>>;

/** How many failing and how many passing tests ran each site. An assertion that passed in a failing test counts as one. */
export class Spectrum {
  readonly failingCount: number;
  passingCount = 0;
  readonly #failing: Counts = new Map();
  readonly #passing: Counts = new Map();

  constructor({ passed, functions }: Recording, runs: FailingRun[]) {
    this.failingCount = runs.length;
    const identify = (key: string): string => {
      const func = functions.get(key);
      return func ? identifyFunction(func) : key;
    };
    for (const { coverage } of passed) {
      this.#addPassing(Object.entries(coverage).map(([key, [, ...sites]]) => [identify(key), sites]));
    }
    for (const [index, { statements }] of runs.entries()) {
      const listSites = (some: typeof statements): [string, number[]][] =>
        some.flatMap(({ coverage }) =>
          [...coverage].map(([func, { sites }]): [string, number[]] => [identifyFunction(func), sites]),
        );
      if (index === 0) add(this.#passing, listSites(statements.filter(({ isShared }) => isShared)), passed.length);
      add(this.#failing, listSites(statements.filter(isRelevant)));
      for (const each of statements.filter(({ role }) => role === "checked")) this.#addPassing(listSites([each]));
    }
  }

  countFailing(func: Func, site: number): number {
    return this.#failing.get(identifyFunction(func))?.get(site) ?? 0;
  }

  countPassing(func: Func, site: number): number {
    return Math.min(this.#passing.get(identifyFunction(func))?.get(site) ?? 0, this.passingCount);
  }

  listPassingSites(func: Func): number[] {
    return [...(this.#passing.get(identifyFunction(func))?.keys() ?? [])].filter((site) => site !== CALLED);
  }

  /** Ochiai's coefficient: 1 for a site that every failing test ran, and no passing one. */
  score(func: Func, site: number): number {
    const failing = this.countFailing(func, site);
    return failing && failing / Math.sqrt(this.failingCount * (failing + this.countPassing(func, site)));
  }

  #addPassing(ran: [string, number[]][]): void {
    if (ran.length === 0) return;
    this.passingCount++;
    add(this.#passing, ran);
  }
}

/** A file that is compiled in two ways, or by two runs, gives one function two keys. */
export function identifyFunction({ path, line, name }: Func): string {
  return `${path}:${line}:${name}`;
}

function add(counts: Counts, ran: [string, number[]][], times = 1): void {
  const sitesByFunction = new Map<string, Set<number>>();
  for (const [id, sites] of ran) {
    const all = sitesByFunction.get(id) ?? new Set([CALLED]);
    sitesByFunction.set(id, all);
    for (const site of sites) all.add(site);
  }
  for (const [id, sites] of sitesByFunction) {
    const ofFunction = counts.get(id) ?? new Map<number, number>();
    counts.set(id, ofFunction);
    for (const site of sites) ofFunction.set(site, (ofFunction.get(site) ?? 0) + times);
  }
}

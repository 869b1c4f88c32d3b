import type { Signals } from "./signals.ts";

/** What each signal adds to the logarithm of a function's odds of being the one that a fix changes. */
export const WEIGHTS: Signals = {
  relevance: 2,
  spectrum: 2,
  size: 3,
  nearTest: 1,
  nameInTitle: 1,
  sameFile: 1,
  titleInBody: 1,
  nearThrow: 1,
  madeValue: 1,
  changed: 2.5,
  onStack: 0,
  passedValue: 0,
};

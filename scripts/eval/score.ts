import { recognise } from "../../src/core/errors/recognise.ts";
import { relativeTo } from "../../src/core/projects/checkout.ts";
import type { Case } from "./corpus.ts";

export interface Tally<T> {
  total: number;
  wrong: T[];
}

interface PairScore {
  /** Pairs of one bug. Wrong when their signatures differ. */
  sameBug: Tally<[Case, Case]>;
  /** Pairs of look-alikes. Wrong when they share one. */
  lookAlike: Tally<[Case, Case]>;
}

export function share(count: number, total: number): string {
  return total ? `${((100 * count) / total).toFixed(1)}% (${count}/${total})` : "-";
}

export function signatureOf(text: string): string {
  return recognise(text).errors[0].signature;
}

export function scorePairs(cases: Case[], sign: (text: string) => string = signatureOf): PairScore {
  const signed = cases.map((each) => ({ each, signature: sign(each.text) }));
  const score: PairScore = { sameBug: { total: 0, wrong: [] }, lookAlike: { total: 0, wrong: [] } };
  for (const [index, a] of signed.entries()) {
    for (const b of signed.slice(index + 1).filter(({ each }) => each.family === a.each.family)) {
      const isSameBug = a.each.group === b.each.group;
      const tally = isSameBug ? score.sameBug : score.lookAlike;
      tally.total++;
      if (isSameBug !== (a.signature === b.signature)) tally.wrong.push([a.each, b.each]);
    }
  }
  return score;
}

/** A case that names no place is right only when none is found. */
export function scoreLocations(cases: Case[]): Tally<Case> {
  return { total: cases.length, wrong: cases.filter((each) => !isPlaced(each)) };
}

function isPlaced({ text, root, file, line }: Case): boolean {
  const [first] = recognise(text).errors[0].locations;
  if (!first || file === null) return !first && file === null;
  const found = relativeTo({ root }, first.file) ?? first.file;
  // Some tools print only the end of a path, which is then all that can be asked for.
  const isAllThatIsPrinted = file.endsWith(`/${found}`) && !text.replaceAll("\\", "/").includes(file);
  return first.line === line && (found === file || isAllThatIsPrinted);
}

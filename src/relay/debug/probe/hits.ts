import { preview, previewAll } from "../../../core/debug/preview.ts";
import { quote } from "../../../core/debug/quote.ts";
import type { Variable } from "../../../core/debug/value.ts";
import type { HitReport } from "../../../core/protocol/debugging.ts";
import type { Test } from "../debuggee.ts";
import type { Hit } from "./history.ts";
import { findChangedVariables } from "./history.ts";

/** What each part may take at full scale. */
const CHARS = { hit: 700, expression: 300, result: 350 };
const NAME_CHARS = 100;
/** How many hits are shown at the smallest scale and at full scale, for a function's probe or under a test runner. */
const SHOWN = { least: 3, most: 9 };

export interface ProbeHits {
  /** The most worth showing first. */
  ranked: Hit[];
  whole: Map<Hit, Record<string, string>>;
  mentioned: Set<string>;
  /** Its own name, for a function's probe. A result is redacted as a variable of that name would be. */
  functionName: string | undefined;
}

/** The hits of one test stay together, in the order in which they happened. */
export function renderHits({ ranked, whole, mentioned, functionName }: ProbeHits, scale: number): HitReport[] {
  const isPlain = !functionName && ranked.every(({ test }) => !test);
  const chosen = isPlain ? ranked : ranked.slice(0, Math.max(Math.round(SHOWN.most * scale), SHOWN.least));
  const tests = [...new Set(chosen.map(({ test }) => test))];
  const isByTest = ranked[0]?.test !== undefined && ranked[0].test.status !== "passed";
  const order = ({ test }: Hit): number => (isByTest ? tests.indexOf(test) : 0);
  const hits = chosen.toSorted((a, b) => order(a) - order(b) || a.number - b.number);

  return hits.map((hit, at): HitReport => {
    const { number, test, locals, result } = hit;
    const uncut = whole.get(hit);
    const expressions = hit.expressions.filter(({ name }) => !uncut || !Object.hasOwn(uncut, name));
    const before = hits[at - 1];
    const isLead = hit === ranked[0] || at === 0;
    const room = (CHARS.hit * scale) / (isLead ? 1 : 2.5);
    const isChange = before && before.test === test && !isLead && !functionName;
    return {
      hit: number,
      test: test && nameTest(test),
      outcome: test?.status,
      locals: isChange ? undefined : previewVariables(locals, room, mentioned),
      changed: isChange ? previewVariables(findChangedVariables(locals, before.locals), room, mentioned) : undefined,
      expressions: previewVariables(expressions, CHARS.expression * scale * expressions.length, mentioned),
      result: result && preview({ name: functionName ?? "", value: result }, (CHARS.result * scale) / (isLead ? 1 : 2)),
      whole: uncut,
    };
  });
}

/** A long name loses its start, since its suites say less than its own title. */
export function nameTest({ name }: Test): string {
  const safe = quote(name, 10 * NAME_CHARS);
  return safe.length > NAME_CHARS ? `…${safe.slice(1 - NAME_CHARS).toWellFormed()}` : safe;
}

export function previewVariables(
  variables: Variable[] | undefined,
  chars: number,
  mentioned: Set<string>,
): Record<string, string> | undefined {
  return variables?.length ? previewAll(variables, chars, mentioned) : undefined;
}

import type { Lookup, Query } from "./lookup.ts";

/**
 * Names each fix that an answer hands over, in the same way however the answer was fitted to a checkout. A fix that
 * did not hold is a warning, and one of a similar error only a hint, so neither is among them.
 */
export function listHandedFixes(query: Query, lookup: Lookup): string[] {
  const { signature, state, fix, other_fixes = [], other_errors = [] } = lookup;
  return [
    { signature, state, fix },
    ...other_fixes.map((other) => ({ signature, state: other.state, fix: other })),
    ...other_errors.map((other, at) => ({ ...other, signature: query.others[at]?.signature })),
  ].flatMap((each) => (each.fix && each.state !== "anti_pattern" ? `${each.signature} ${each.fix.date}` : []));
}

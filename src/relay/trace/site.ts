/** A place in a function that ran: a statement, the right side of `&&`, `||` or `??`, or a condition's outcome. */
const SITE_KINDS = ["statement", "operand", "false", "true"] as const;
export type SiteKind = (typeof SITE_KINDS)[number];

/** Python's recorder writes only `line * SITES_PER_LINE`. */
export const SITES_PER_LINE = 64;
const LAST_ORDINAL = SITES_PER_LINE / SITE_KINDS.length - 1;

/** A site is one number, so that recording it allocates nothing. `ordinal` tells apart the sites of one line. */
export function encodeSite(line: number, ordinal: number, kind: SiteKind): number {
  return line * SITES_PER_LINE + Math.min(ordinal, LAST_ORDINAL) * SITE_KINDS.length + SITE_KINDS.indexOf(kind);
}

export function decodeSiteLine(site: number): number {
  return Math.floor(site / SITES_PER_LINE);
}

export function decodeSiteKind(site: number): SiteKind {
  return SITE_KINDS[site % SITE_KINDS.length] ?? "statement";
}

import { digest } from "../digest.ts";

// A marker is a statement with a comment after it, and the comment holds a checksum of the statement. So the file
// alone proves which lines are ours.

const CHECKSUM_DIGITS = 8;
/** Characters that formatters add, drop or swap, which the checksum ignores. */
const LAYOUT = /[\s"'`\\,;(){}]/g;

export const CHECKSUM_COMMENT = new RegExp(
  String.raw`(?://|#) ?dejabug (DBG_\d{3,9}) ([0-9a-f]{${CHECKSUM_DIGITS}})\b`,
);

export function formatMarkerId(number: number): string {
  return `DBG_${String(number).padStart(3, "0")}`;
}

export function parseMarkerId(id: string): number {
  return Number(id.slice("DBG_".length));
}

export function addChecksumComment(code: string, id: string, commentStart: string): string {
  return `${code}${commentStart} dejabug ${id} ${computeChecksum(code)}`;
}

/**
 * The same however the code is formatted. Bracket balance counts, so removing a marker never takes a user's bracket.
 */
export function computeChecksum(code: string): string {
  const balance = (open: string, close: string): number => code.split(open).length - code.split(close).length;
  const substance = code.replace(LAYOUT, "").toLowerCase();
  return digest(`${balance("(", ")")} ${balance("{", "}")} ${substance}`).slice(0, CHECKSUM_DIGITS);
}

/** Each Go marker imports fmt under a name of its own, which no import or variable of the file's can clash with. */
export function nameGoImport(id: string): string {
  return `dejabug${id}`;
}

export const GO_IMPORT = /^\s*(?:import\s+)?dejabug(DBG_\d{3,9})\s+"fmt"\s*$/;

/** For text that is not a whole file, such as a diff. */
export function mentionsMarker(text: string): boolean {
  return CHECKSUM_COMMENT.test(text) || /\bdejabugDBG_\d/.test(text);
}

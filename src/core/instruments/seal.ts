import { digest } from "../digest.ts";

// A marker is a statement with a comment after it, and the comment holds a checksum of the statement. So the file
// alone proves which lines are ours.

const SEAL_DIGITS = 8;
/** What formatters add, drop or exchange. */
const LAYOUT = /[\s"'`\\,;(){}]/g;

export const SEAL = new RegExp(String.raw`(?://|#) ?dejabug (DBG_\d{3,9}) ([0-9a-f]{${SEAL_DIGITS}})\b`);

export function idOf(number: number): string {
  return `DBG_${String(number).padStart(3, "0")}`;
}

export function numberOf(id: string): number {
  return Number(id.slice("DBG_".length));
}

export function sealed(code: string, id: string, commentStart: string): string {
  return `${code}${commentStart} dejabug ${id} ${checksumOf(code)}`;
}

/** The same however the code is laid out. The balance of brackets counts, so that none of the user's goes with it. */
export function checksumOf(code: string): string {
  const balance = (open: string, close: string): number => code.split(open).length - code.split(close).length;
  const substance = code.replace(LAYOUT, "").toLowerCase();
  return digest(`${balance("(", ")")} ${balance("{", "}")} ${substance}`).slice(0, SEAL_DIGITS);
}

/** Each Go marker imports fmt under a name of its own, which no import or variable of the file's can clash with. */
export function goPackageOf(id: string): string {
  return `dejabug${id}`;
}

export const GO_IMPORT = /^\s*(?:import\s+)?dejabug(DBG_\d{3,9})\s+"fmt"\s*$/;

/** For text that is not a whole file, such as a diff. */
export function mentionsMarker(text: string): boolean {
  return SEAL.test(text) || /\bdejabugDBG_\d/.test(text);
}

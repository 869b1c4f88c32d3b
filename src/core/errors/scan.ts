import { anyOf } from "./any-of.ts";
import { type Finding, KINDS, type Reading } from "./formats/format.ts";
import { FORMATS } from "./formats/index.ts";

const OPENS_ANY = anyOf(FORMATS.map(({ opening }) => opening));

export interface Scan {
  /** Most important first, then in the log's order. */
  findings: Finding[];
  /** The lines that no format took. */
  unread: string[];
}

/** Offers each line to each format, once. */
export function scan(lines: readonly string[]): Scan {
  const findings: Finding[] = [];
  const unread: string[] = [];
  let floor = 0;
  for (let at = 0; at < lines.length; at = Math.max(at + 1, floor)) {
    const line = lines[at] ?? "";
    const reading = line !== "" && OPENS_ANY.test(line) ? readAt(lines, at, floor) : undefined;
    if (!reading) unread.push(line);
    for (const finding of reading?.findings ?? []) findings.push(finding);
    floor = reading?.end ?? floor;
  }
  return { findings: KINDS.flatMap((kind) => findings.filter((finding) => finding.kind === kind)), unread };
}

function readAt(lines: readonly string[], at: number, floor: number): Reading | undefined {
  for (const { opening, read, ...defaults } of FORMATS) {
    const match = opening.exec(lines[at] ?? "");
    const reading = match && read({ lines, at, floor, groups: match.groups ?? {} });
    if (reading) return { ...reading, findings: reading.findings.map((finding) => ({ ...defaults, ...finding })) };
  }
  return undefined;
}

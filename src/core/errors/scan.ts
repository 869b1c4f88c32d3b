import { type Finding, type Format, KINDS, type Reading } from "./formats/format.ts";

/** Offers each line to each format, once. The findings come most important first, then in the log's order. */
export function scan(lines: readonly string[], formats: readonly Format[]): Finding[] {
  const readings: Reading[] = [];
  let floor = 0;
  for (let at = 0; at < lines.length; at = Math.max(at + 1, floor)) {
    const reading = readAt(lines, at, floor, formats);
    if (!reading) continue;
    readings.push(reading);
    floor = reading.end;
  }
  const findings = readings.flatMap((reading) => reading.findings);
  return KINDS.flatMap((kind) => findings.filter((finding) => finding.kind === kind));
}

function readAt(lines: readonly string[], at: number, floor: number, formats: readonly Format[]): Reading | undefined {
  const line = lines[at];
  if (!line) return undefined;
  for (const { opening, read, language, wording } of formats) {
    const match = opening.exec(line);
    const reading = match && read({ lines, at, floor, groups: match.groups ?? {} });
    if (reading)
      return { ...reading, findings: reading.findings.map((finding) => ({ language, wording, ...finding })) };
  }
  return undefined;
}

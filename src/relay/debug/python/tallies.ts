import { endianness } from "node:os";
import type { Probe } from "../probe/findings.ts";
import { filesIn, readStart } from "./agent-output.ts";

/** Two doubles, the times that a condition was false and that it threw, and then its last error, padded with zeros. */
export const TALLY_BYTES = 512;

/** Each process has a file for each condition that it evaluated. */
export async function collectTallies(folder: string, probes: Probe[]): Promise<void> {
  for (const file of await filesIn(folder, ".tally")) {
    const breakpoint = probes[Number(/\.(\d+)\.tally$/.exec(file)?.[1])]?.breakpoint;
    const tally = await readStart(file, TALLY_BYTES);
    if (!breakpoint || tally.length < TALLY_BYTES) continue;
    const timesThrew = countAt(tally, 8);
    breakpoint.timesFalse += countAt(tally, 0);
    breakpoint.timesThrew += timesThrew;
    if (timesThrew > 0) breakpoint.conditionError = tally.toString("utf8", 16).split("\0")[0];
  }
}

function countAt(tally: Buffer, offset: number): number {
  const count = endianness() === "LE" ? tally.readDoubleLE(offset) : tally.readDoubleBE(offset);
  return Number.isSafeInteger(count) && count > 0 ? count : 0;
}

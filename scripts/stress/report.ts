/** Counts by name. */
export class Tally extends Map<string, number> {
  add(name: string): void {
    this.set(name, (this.get(name) ?? 0) + 1);
  }

  count(pattern: RegExp): number {
    return [...this].reduce((sum, [name, count]) => sum + (pattern.test(name) ? count : 0), 0);
  }

  override toString(): string {
    return [...this].map(([name, count]) => `${name} ${count}`).join(", ");
  }
}

export function say(name: string, figure: string, mark = ""): void {
  console.log(`${mark.padEnd(6)}${name.padEnd(24)}${figure}`);
}

/** Prints a figure against its target. A miss fails the run, unless `isMet` is undefined: then it is not judged. */
export function judge(name: string, figure: string, target: string, isMet: boolean | undefined): void {
  if (isMet === undefined) say(name, `${figure} (not judged)`);
  else say(name, `${figure} (target: ${target})`, isMet ? "ok" : "FAIL");
  if (isMet === false) process.exitCode = 1;
}

export function judgeNone(name: string, problems: string[]): void {
  judge(name, String(problems.length), "0", problems.length === 0);
  for (const problem of problems.slice(0, 10)) console.log(`        ${problem}`);
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;
}

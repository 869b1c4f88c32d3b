import { clearLine, cursorTo } from "node:readline";
import { PLURALS } from "../../core/transfer/rows.ts";
import { oneLine } from "../terminal.ts";

const EVERY_MS = { terminal: 200, log: 5_000 };
const SINGULARS = new Map<string, string>(
  Object.entries({ ...PLURALS, error: "errors", entry: "entries" }).map(([one, many]) => [many, one]),
);

/** On standard error: one line that changes at a terminal, and in a log a new one every few seconds. */
export class Progress {
  #shownAt = 0;

  show(text: string): void {
    const { isTTY } = process.stderr;
    if (Date.now() - this.#shownAt < (isTTY ? EVERY_MS.terminal : EVERY_MS.log)) return;
    this.#shownAt = Date.now();
    this.clear();
    process.stderr.write(isTTY ? text.slice(0, (process.stderr.columns || 80) - 1) : `${text}\n`);
  }

  /** Prints a permanent line. */
  say(text: string): void {
    this.clear();
    console.error(oneLine(text));
  }

  clear(): void {
    if (!process.stderr.isTTY) return;
    cursorTo(process.stderr, 0);
    clearLine(process.stderr, 0);
  }
}

export function describePlace(workspace: string, project?: string): string {
  return `${project ? `the project ${project} of ` : ""}the ${workspace} workspace`;
}

/** As in "2 sessions, 1 fix". Empty when all are 0. */
export function formatCounts(counts: Record<string, number>): string {
  const formatName = (name: string, count: number): string => {
    if (name === "unreadable") return count === 1 ? "unreadable line" : "unreadable lines";
    const word = count === 1 ? (SINGULARS.get(name) ?? name) : name;
    return name === "events" ? `memory ${word}` : word;
  };
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([name, count]) => `${count.toLocaleString("en")} ${formatName(name, count)}`)
    .join(", ");
}

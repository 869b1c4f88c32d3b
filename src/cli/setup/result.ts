import { homedir } from "node:os";
import { sep } from "node:path";
import { Failure } from "../../core/failure.ts";
import type { EditResult } from "../edits/edit-file.ts";
import { applyStyle, oneLine } from "../terminal.ts";

/** The result of one change, such as adding the hook, to one file. */
export interface SetupResult {
  what: string;
  path: string;
  status: "added" | "updated" | "removed" | "unchanged" | "skipped" | "failed";
  note?: string;
  backup?: string;
  /** What to put in by hand, in a file that we had to leave alone. */
  paste?: string;
}

type Change = Pick<SetupResult, "what" | "path" | "paste">;
type ChangeResult = Omit<SetupResult, "what" | "path">;

/** Turns an expected failure into a "failed" result, so that the other files are still processed. */
export async function tryChange(change: Change, work: () => Promise<ChangeResult>): Promise<SetupResult> {
  const { what, path, paste } = change;
  try {
    return { what, path, ...(await work()) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { what, path, status: "failed", note: `${error.message} It was left alone.`, paste };
  }
}

/** One at a time, since two changes may name the same file. */
export async function tryChanges<T extends Change>(
  changes: T[],
  work: (change: T) => Promise<ChangeResult>,
): Promise<SetupResult[]> {
  const outcomes: SetupResult[] = [];
  for (const change of changes) outcomes.push(await tryChange(change, () => work(change)));
  return outcomes;
}

export function toChangeResult({ changed, backup }: EditResult, status: SetupResult["status"]): ChangeResult {
  return { status: changed ? status : "unchanged", backup };
}

export function isChange({ status }: SetupResult): boolean {
  return status === "added" || status === "updated" || status === "removed";
}

export function hasFailed({ status }: SetupResult): boolean {
  return status === "failed";
}

const PLANNED: Partial<Record<SetupResult["status"], string>> = {
  added: "would add",
  updated: "would update",
  removed: "would remove",
};

export function describeResult(outcome: SetupResult, dryRun: boolean | undefined): string {
  const { what, path, status, note, paste } = outcome;
  const word = ((dryRun && PLANNED[status]) || status).padEnd(dryRun ? 13 : 10);
  const style = isChange(outcome) ? "green" : status === "unchanged" ? "dim" : "bold";
  const indent = " ".repeat(word.length + 2);
  return [
    `  ${applyStyle(style, word)}${what.padEnd(16)}${shortPath(path)}`,
    ...(note ? [indent + oneLine(note)] : []),
    ...(paste ? [`${indent}Mend it and run this again, or merge this in by hand:`, paste.replace(/^/gm, indent)] : []),
  ].join("\n");
}

export function backupsNote(outcomes: SetupResult[]): string[] {
  const hasBackups = outcomes.some(({ path, backup }) => backup?.startsWith(path));
  return hasBackups ? ["Each client config that changed has a backup beside it, as <file>.dejabug-backup-<time>."] : [];
}

export function restartNote(outcomes: SetupResult[]): string[] {
  const names = [...new Set(outcomes.filter(isChange).map(({ what }) => what))];
  return names.length > 0 ? [`Restart ${new Intl.ListFormat("en-GB").format(names)}.`] : [];
}

export function shortPath(path: string): string {
  return oneLine(path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path);
}

import { shellWord } from "../text/shell.ts";

/** One error's fix. `fix` is absent when the user's change only confirmed a teammate's. */
interface Stored {
  signature: string;
  fix?: number | undefined;
}

/** How the user takes back a change that has just been stored, as the fix of each of these errors. */
export function describeRetracting(...stored: Stored[]): string {
  const fixes = new Map(stored.flatMap(({ signature, fix }) => (fix === undefined ? [] : [[signature, fix] as const])));
  if (fixes.size === 0) return "A teammate had stored the same fix, and it stays theirs.";
  const signatures = [...fixes.keys()].map((signature) => shellWord(signature)).join(" ");
  return `To take it back: dejabug memory retract ${signatures} --fix ${[...fixes.values()].join()}`;
}

/** How the user undoes the retraction of a fix. `project` is the one that they named, if any. */
export function describeRestoring(signature: string, fix: number, project?: string): string {
  const where = project ? ` --project ${shellWord(project)}` : "";
  return `To restore it: dejabug memory restore ${shellWord(signature)} --fix ${fix}${where}`;
}

import { join } from "node:path";
import { quote } from "../../core/debug/quote.ts";
import { shrink } from "../../core/fixes/shrink.ts";
import type { Conclusion } from "../../core/protocol/bisect.ts";
import { MAX_DIFF_CHARS } from "../../core/protocol/proof.ts";
import { isSecretPath } from "../files/secret-files.ts";
import { isIgnored } from "../git/ignored.ts";
import { diffFile } from "../proof/build-proofs.ts";
import { compare } from "../proof/compare.ts";
import { applyOnly, findHunks, GROUPINGS, type Hunk, treeWithOnly } from "../proof/hunks.ts";
import { nameFiles } from "../proof/judge.ts";
import type { Snapshot } from "../proof/snapshot.ts";
import type { Root } from "../root.ts";
import type { Tester } from "./tester.ts";

/** The budget for finding the hunks that matter. */
export const CUTTING = { runs: 80, ms: 10 * 60_000 };

export interface BreakingHunks {
  hunks: Hunk[];
  notes: string[];
}

/** The hunks between two trees that bring the failure. Where several sets would each bring it, all of them. */
export async function findBreakingHunks(tester: Tester, before: Snapshot, after: Snapshot): Promise<BreakingHunks> {
  const { runs } = tester;
  const { error } = tester.followOnlyFirst();
  const carried = tester.carried.map(([path]) => path);
  const { files, unread } = await compare(runs.setup.root, before, after, carried);
  const all = findHunks(files, error);
  const [mostRuns, until] = [runs.count + CUTTING.runs, Date.now() + CUTTING.ms];
  const isOverBudget = (): boolean => runs.count >= mostRuns || Date.now() > until;
  const breaks = async (hunks: Hunk[]): Promise<boolean> =>
    !isOverBudget() && (await tester.test(treeWithOnly(after, files, hunks))) === "bad";

  runs.purpose = "finding the hunks that matter";
  const shown = unread.filter((path) => !isSecretPath(path));
  const names = shown.length > 0 ? ` (${quote(nameFiles(shown), 500)})` : "";
  if (unread.length > 0 && (all.length === 0 || (await breaks([]))))
    return { hunks: [], notes: [`The cause is in files that are binary, secret or too many to compare${names}.`] };

  const needed: Hunk[] = [];
  const notes = new Set<string>();
  for (let rest = all; rest.length > 0; ) {
    needed.push(...(await shrink(rest, GROUPINGS, breaks)));
    rest = rest.filter((hunk) => !needed.includes(hunk));
    if (rest.length === 0 || !(await breaks(rest))) break;
    notes.add("More than one part of the diff breaks it alone.");
  }
  if (isOverBudget()) notes.add("The search for hunks was cut short, so some in the diff may not matter.");
  return { hunks: all.filter((hunk) => needed.includes(hunk)), notes: [...notes] };
}

/** Redacted. A file that git now ignores is only named, though it was once committed, and so is one that does not fit. */
export async function showHunks(
  root: Root,
  { hunks, notes }: BreakingHunks,
): Promise<Pick<Conclusion, "diff" | "notes">> {
  let diff = "";
  const omitted: string[] = [];
  for (const file of applyOnly(hunks)) {
    const text = (await isIgnored(root, join(root.path, file.path))) ? "" : diffFile(file);
    if (text === "" || diff.length + text.length > MAX_DIFF_CHARS) omitted.push(file.path);
    else diff += text;
  }
  const left = `Hunks in ${quote(nameFiles(omitted), 500)} matter, and are too long, redacted or ignored by git.`;
  return { diff: diff || undefined, notes: omitted.length > 0 ? [...notes, left] : notes };
}

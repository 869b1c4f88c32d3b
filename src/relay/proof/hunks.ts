import type { RecognisedError } from "../../core/errors/recognition.ts";
import { adaptsTo, applyHunks, joinMoves, type LineHunk, splitIntoHunks } from "../../core/fixes/hunks.ts";
import type { Grouping } from "../../core/fixes/shrink.ts";
import { changesExpectation, classifyChange, type FileChange } from "../../core/fixes/substance.ts";
import { baseName } from "../../core/text/posix-path.ts";
import type { ChangedFile, Version } from "./compare.ts";
import { hashContent, type Snapshot, toBytes, toText } from "./snapshot.ts";

/** Classifying a hunk reads its whole file, so a file with more hunks than this is treated as one. */
export const MAX_HUNKS_IN_FILE = 100;
const MAX_SHARED_NAMES = 20;
const NAME = /[A-Za-z_]\w{2,}/g;

/** `inert` is a comment or a document. `silencing` and `expectation` change a test, and not the code that it tests. */
export type HunkKind = "code" | "inert" | "silencing" | "expectation";

/** `order` is its place among its file's hunks, and `block` is shared by those on neighbouring lines. */
type PlacedHunk = LineHunk & { order: number; block: object };

/** The smallest part of a change that can be applied or left out. */
export interface Hunk {
  file: ChangedFile;
  /** Lines that moved have two entries. `whole` is a file's entire content, as when it is new or deleted. */
  edit: PlacedHunk[] | "whole" | "mode";
  kind: HunkKind;
}

export function findHunks(files: ChangedFile[], error: RecognisedError): Hunk[] {
  return files.flatMap((file) => {
    const { before, after } = file;
    const blocks = before && after && splitIntoHunks(before.content, after.content);
    const inBlocks = blocks?.flatMap((block) => block.map((it) => ({ ...it, block })));
    const placed = inBlocks?.map((it, order) => ({ ...it, order }));
    const edits: Hunk["edit"][] = placed && placed.length <= MAX_HUNKS_IN_FILE ? joinMoves(placed) : ["whole"];
    if (before && after && before.isExecutable !== after.isExecutable) edits.push("mode");
    return edits.map((edit) => ({ file, edit, kind: classify(file, edit, error) }));
  });
}

export function isTestEdit({ kind }: Hunk): boolean {
  return kind === "silencing" || kind === "expectation";
}

/** The hunks among `others` that only adapt nearby code to the fix. */
export function findAdaptations(fix: Hunk[], others: Hunk[]): Hunk[] {
  const listEdits = ({ edit }: Hunk): LineHunk[] => (typeof edit === "string" ? [] : edit);
  return others.filter((other) => {
    const fixed = fix.filter(({ file }) => file === other.file).flatMap(listEdits);
    return other.kind === "code" && listEdits(other).some((edit) => fixed.some((place) => adaptsTo(edit, place)));
  });
}

/** The files that these hunks touch, with only these hunks applied. */
export function applyOnly(hunks: Hunk[]): ChangedFile[] {
  return [...new Set(hunks.map(({ file }) => file))].map((file) => {
    const edits = hunks.flatMap((hunk) => (hunk.file === file ? [hunk.edit] : []));
    return { ...file, after: applyEdits(file, edits) };
  });
}

/** Takes a `tree` that has all the changes to `files`, and undoes all but these hunks. */
export function treeWithOnly(tree: Snapshot, files: ChangedFile[], hunks: Hunk[]): Snapshot {
  const applied = new Map(applyOnly(hunks).map((file) => [file.path, file]));
  const entries = files.map(({ path, before, isConverted }): Snapshot["files"][number] => {
    const version = applied.has(path) ? applied.get(path)?.after : before;
    if (!version) return [path, null];
    const content = isConverted ? version.content.replaceAll("\n", "\r\n") : version.content;
    return [path, { ...version, content, hash: hashContent(toBytes(content)) }];
  });
  return { commit: tree.commit, files: [...new Map([...tree.files, ...entries])] };
}

export function asText({ path, before, after }: ChangedFile): FileChange {
  return { path, before: before && toText(before.content), after: after && toText(after.content) };
}

/** What to try leaving out, coarsest first. */
export const GROUPINGS: Grouping<Hunk>[] = [
  (hunks) => [hunks.filter(({ kind }) => kind !== "code")],
  (hunks) => groupBy(hunks, ({ file }) => [file]),
  groupByName,
  (hunks) => groupBy(hunks, ({ edit }) => (typeof edit === "string" ? [] : edit.slice(0, 1).map(({ block }) => block))),
];

/** Groups hunks that share a name which their files gained or lost, as in a rename, or a new function and its calls. */
function groupByName(hunks: Hunk[]): Hunk[][] {
  const changedNames = new Map<ChangedFile, Set<string>>();
  for (const file of new Set(hunks.map(({ file }) => file))) {
    const [was, is] = [new Set(file.before?.content.match(NAME)), new Set(file.after?.content.match(NAME))];
    changedNames.set(file, new Set([...was, ...is].filter((name) => was.has(name) !== is.has(name))));
  }
  const groups = groupBy(hunks, ({ file, edit }) => {
    const changed = changedNames.get(file) ?? new Set();
    if (typeof edit === "string") return edit === "whole" ? changed : [];
    const text = edit.flatMap(({ removed, added }) => [...removed, ...added]).join("");
    return new Set(text.match(NAME)?.filter((name) => changed.has(name)));
  });
  const shared = groups.filter((group) => group.length > 1);
  const distinct = new Map(shared.map((group) => [group.map((hunk) => hunks.indexOf(hunk)).join(), group]));
  return [...distinct.values()].slice(0, MAX_SHARED_NAMES);
}

function groupBy(hunks: Hunk[], listKeys: (hunk: Hunk) => Iterable<unknown>): Hunk[][] {
  const groups = new Map<unknown, Hunk[]>();
  for (const hunk of hunks) for (const key of listKeys(hunk)) groups.set(key, [...(groups.get(key) ?? []), hunk]);
  return [...groups.values()];
}

function applyEdits({ before, after }: ChangedFile, edits: Hunk["edit"][]): Version | undefined {
  if (!before || !after) return after;
  const lineHunks = edits.flatMap((edit) => (typeof edit === "string" ? [] : edit)).sort((a, b) => a.order - b.order);
  const content = edits.includes("whole") ? after.content : applyHunks(before.content, lineHunks);
  return { content, isExecutable: (edits.includes("mode") ? after : before).isExecutable };
}

function classify(file: ChangedFile, edit: Hunk["edit"], error: RecognisedError): HunkKind {
  if (edit === "mode") return "code";
  const change = asText({ ...file, after: applyEdits(file, [edit]) });
  const substance = classifyChange(change);
  if (substance === "real") return changesExpectation(change, error) ? "expectation" : "code";
  // A comment or a document can be the cause when a linter or a formatter fails and names its file.
  const isLinted = /lint|prettier|format|\.md\b/i.test(error.excerpt) && error.excerpt.includes(baseName(file.path));
  return substance === "inert" && isLinted ? "code" : substance;
}

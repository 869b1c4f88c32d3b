import { parsePatch } from "diff";
import * as z from "zod";
import type { Change } from "./change.ts";

export const PRESENCES = ["present", "absent", "drifted"] as const;

// Marked pure, so that the hook can compare a diff without loading zod.
export const Presence = /* @__PURE__ */ (() =>
  z.object({
    presence: z.enum(PRESENCES),
    /** For an absent fix, whether its diff still applies unchanged. */
    applies: z.boolean().optional(),
  }))();
export type Presence = z.infer<typeof Presence>;

interface FilePatch {
  path: string;
  isNew: boolean;
  isDeleted: boolean;
  blocks: Block[];
}

/** One run of changed lines, with the unchanged lines on either side of it. */
interface Block {
  /** The number of the first removed line, before the change. */
  line: number;
  above: string[];
  removed: string[];
  added: string[];
  below: string[];
}

/** Whether these runs of lines are in a file, one after another. */
type Finder = (...parts: string[][]) => boolean;

type State = "present" | "applies" | "absent" | "drifted";

/** Empty when the text is no unified diff. */
export function parseFilePatches(diff: string): FilePatch[] {
  try {
    return parsePatch(diff).flatMap(({ oldFileName = "", newFileName = "", hunks }) => {
      const [isNew, isDeleted] = [oldFileName === "/dev/null", newFileName === "/dev/null"];
      const path = (isDeleted ? oldFileName : newFileName).replace(/^[ab]\//, "");
      const blocks = hunks.flatMap(({ lines, oldStart }) => splitBlocks(lines, oldStart));
      return path && blocks.length > 0 ? { path, isNew, isDeleted, blocks } : [];
    });
  } catch {
    return [];
  }
}

/** A diff as changes that survive edits nearby. Undefined when it adds or deletes a file, which an edit cannot. */
export function parseChanges(diff: string): Change[] | undefined {
  const patches = parseFilePatches(diff);
  if (patches.some(({ isNew, isDeleted }) => isNew || isDeleted) || diff.includes("\nnew ")) return undefined;
  return patches.flatMap(({ path: file, blocks }) =>
    blocks.map(({ above, removed, added, below, line }) => {
      // An insertion or a deletion needs a neighbouring line to locate it.
      const isBare = !/\w/.test(removed.join()) || added.length === 0;
      const [before, after] = !isBare ? [[], []] : above.length > 0 ? [above, []] : [[], below];
      const joinLines = (lines: string[]): string =>
        [...before, ...lines, ...after].join("\n").replace(/\r$|\ufeff/gm, "");
      const firstLine = Math.max(line - before.length, 1);
      return { file, line: firstLine, old_string: joinLines(removed), new_string: joinLines(added) };
    }),
  );
}

/** Whether a checkout has a fix. `contents` holds each file's lines, and nothing for one that is not there. */
export function detectPresence(patches: FilePatch[], contents: ReadonlyMap<string, string[]>): Presence {
  const states = new Set(patches.flatMap((patch) => detectFileStates(patch, contents.get(patch.path))));
  if (states.has("drifted") || (states.has("present") && states.size > 1)) return { presence: "drifted" };
  return states.has("present") ? { presence: "present" } : { presence: "absent", applies: !states.has("absent") };
}

function detectFileStates({ isNew, isDeleted, blocks }: FilePatch, lines: string[] | undefined): State[] {
  if (!lines) return [isDeleted ? "present" : isNew ? "applies" : "drifted"];
  const [loose, exact] = [createFinder(lines, trimLine), createFinder(lines, trimLineEnd)];
  if (isNew || isDeleted) {
    return blocks.map(({ added, removed }) => (loose(added) ? "present" : loose(removed) ? "applies" : "drifted"));
  }
  return blocks.map((block) => {
    const isOnlyIndentation = block.removed.map(trimLine).join("\n") === block.added.map(trimLine).join("\n");
    return detectBlockState(block, isOnlyIndentation ? exact : loose);
  });
}

function detectBlockState({ above, removed, added, below }: Block, holds: Finder): State {
  const [isBefore, isAfter] = [holds(above, removed, below), holds(above, added, below)];
  // If both versions are found, the fix counts as absent, unless the old one is only the start or the end of the new.
  if (isAfter && (!isBefore || (removed.length === 0 && (above.length === 0 || below.length === 0)))) return "present";
  if (isBefore) return "applies";

  // The lines around it have changed, and the same line may well be somewhere else in the file.
  const isDistinctive = (part: string[]): boolean => /\w{2}/.test(part.join());
  const [last, next] = [above.slice(-1), below.slice(0, 1)];
  if (isDistinctive(removed) && holds(removed)) return "absent";
  if (removed.length > 0 && added.length > 0) return isDistinctive(added) && holds(added) ? "present" : "drifted";
  if (added.length === 0) return holds(last, next) ? "present" : "drifted";
  if (holds(last, next)) return "absent";
  const isBesideNeighbour = (isDistinctive(last) && holds(last, added)) || (isDistinctive(next) && holds(added, next));
  return isBesideNeighbour ? "present" : "drifted";
}

function createFinder(lines: string[], plain: (line: string) => string): Finder {
  const joined = (some: string[]): string => `\n${some.map(plain).join("\n")}\n`;
  const text = joined(lines);
  return (...parts) => parts.flat().length > 0 && text.includes(joined(parts.flat()));
}

function splitBlocks(hunk: string[], start: number): Block[] {
  const blocks: Block[] = [];
  let context: string[] = [];
  let line = start - 1;
  for (const row of hunk.filter((each) => !each.startsWith("\\"))) {
    const [sign, text] = [row[0], row.slice(1)];
    if (sign !== "+") line++;
    if (sign !== "+" && sign !== "-") {
      context.push(text);
      continue;
    }
    if (context.length > 0 || blocks.length === 0) {
      const below: string[] = [];
      blocks.push({ line: line + Number(sign === "+"), above: context, removed: [], added: [], below });
      context = below;
    }
    blocks.at(-1)?.[sign === "+" ? "added" : "removed"].push(text);
  }
  return blocks;
}

/** Line ends, indentation and a byte order mark differ between machines and formatters. */
function trimLine(line: string): string {
  return line.trim();
}

function trimLineEnd(line: string): string {
  return line.replace(/^\ufeff|\r$/g, "");
}

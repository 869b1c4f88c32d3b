import { parsePatch } from "diff";
import * as z from "zod";
import type { Change } from "./change.ts";

export const PRESENCES = ["present", "absent", "drifted"] as const;

export const Presence = z.object({
  presence: z.enum(PRESENCES),
  /** Of an absent fix: whether its diff still applies as it stands. */
  applies: z.boolean().optional(),
});
export type Presence = z.infer<typeof Presence>;

export interface FilePatch {
  path: string;
  isNew: boolean;
  isDeleted: boolean;
  blocks: Block[];
}

/** One run of changed lines, with the unchanged lines on either side of it. */
interface Block {
  /** Of the first removed line, before the change. */
  line: number;
  above: string[];
  removed: string[];
  added: string[];
  below: string[];
}

type State = "present" | "applies" | "absent" | "drifted";

/** Empty when the text is no unified diff. */
export function patchesIn(diff: string): FilePatch[] {
  try {
    return parsePatch(diff).flatMap(({ oldFileName = "", newFileName = "", hunks }) => {
      const [isNew, isDeleted] = [oldFileName === "/dev/null", newFileName === "/dev/null"];
      const path = (isDeleted ? oldFileName : newFileName).replace(/^[ab]\//, "");
      const blocks = hunks.flatMap(({ lines, oldStart }) => blocksIn(lines, oldStart));
      return path && blocks.length > 0 ? { path, isNew, isDeleted, blocks } : [];
    });
  } catch {
    return [];
  }
}

/** A diff as changes that survive edits nearby. Undefined when it adds or deletes a file, which an edit cannot. */
export function changesIn(diff: string): Change[] | undefined {
  const patches = patchesIn(diff);
  if (patches.some(({ isNew, isDeleted }) => isNew || isDeleted) || diff.includes("\nnew ")) return undefined;
  return patches.flatMap(({ path: file, blocks }) =>
    blocks.map(({ above, removed, added, below, line }) => {
      // An insertion or a deletion needs a line beside it to hold on to.
      const isBare = !/\w/.test(removed.join()) || added.length === 0;
      const [before, after] = !isBare ? [[], []] : above.length > 0 ? [above, []] : [[], below];
      const textOf = (lines: string[]): string =>
        [...before, ...lines, ...after].join("\n").replace(/\r$|\ufeff/gm, "");
      return { file, line: Math.max(line - before.length, 1), old_string: textOf(removed), new_string: textOf(added) };
    }),
  );
}

/** Whether a checkout has a fix. `contents` holds each file's lines, and nothing for one that is not there. */
export function presenceOf(patches: FilePatch[], contents: ReadonlyMap<string, string[]>): Presence {
  const states = new Set(patches.flatMap((patch) => statesOf(patch, contents.get(patch.path))));
  if (states.has("drifted") || (states.has("present") && states.size > 1)) return { presence: "drifted" };
  return states.has("present") ? { presence: "present" } : { presence: "absent", applies: !states.has("absent") };
}

function statesOf({ isNew, isDeleted, blocks }: FilePatch, lines: string[] | undefined): State[] {
  if (!lines) return [isDeleted ? "present" : isNew ? "applies" : "drifted"];
  const text = joined(lines);
  const holds = (...parts: string[][]): boolean => parts.flat().length > 0 && text.includes(joined(parts.flat()));
  if (isNew || isDeleted) {
    return blocks.map(({ added, removed }) => (holds(added) ? "present" : holds(removed) ? "applies" : "drifted"));
  }
  return blocks.map(({ above, removed, added, below }) => {
    const [isBefore, isAfter] = [holds(above, removed, below), holds(above, added, below)];
    // At a file's end, the shorter side is found within the longer.
    if (isAfter && (!isBefore || added.length >= removed.length)) return "present";
    if (isBefore) return "applies";

    // The lines around it have changed, so only its own are left to go by.
    const isTelling = (part: string[]): boolean => /\w{2}/.test(part.join());
    const [hasOld, hasNew] = [isTelling(removed) && holds(removed), isTelling(added) && holds(added)];
    if (hasNew) return hasOld ? "drifted" : "present";
    if (hasOld || (removed.length === 0 && (holds(above.slice(-1)) || holds(below.slice(0, 1))))) return "absent";
    return added.length === 0 && holds(above.slice(-1), below.slice(0, 1)) ? "present" : "drifted";
  });
}

function blocksIn(hunk: string[], start: number): Block[] {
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
function joined(lines: string[]): string {
  return `\n${lines.map((line) => line.trim()).join("\n")}\n`;
}

import { isDependency } from "./paths/file-kinds.ts";
import { plainPath } from "./paths/plain-path.ts";
import type { Frame } from "./recognition.ts";

/** The pieces of a frame as text, so that a pattern's named groups can be passed as they are. */
export type FrameText = Partial<Record<"file" | "line" | "column" | "name" | "statement", string>>;

export function toFrame({ file: spelling = "", line, column, name, statement }: FrameText): Frame {
  const file = plainPath(spelling);
  return {
    file,
    line: toPosition(line),
    column: toPosition(column),
    function: name,
    statement: statement?.trim(),
    origin: isDependency(file) ? "dependency" : "own",
  };
}

export function isOwn(frame: Frame): boolean {
  return frame.origin === "own";
}

function toPosition(digits: string | undefined): number | undefined {
  const position = Number(digits);
  return position >= 1 && position < 2 ** 31 ? position : undefined;
}

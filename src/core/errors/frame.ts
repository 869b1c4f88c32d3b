import { isDependency } from "./paths/file-kinds.ts";
import { toPlainPath } from "./paths/plain-path.ts";
import type { Frame } from "./recognition.ts";

/** The pieces of a frame as text, so that a pattern's named groups can be passed as they are. */
export type FrameText = Partial<Record<"file" | "line" | "column" | "folder" | "name" | "statement", string>>;

/** `isLibrary` is for what only the format can tell, such as a package name. Well-known paths are told here. */
export function toFrame(
  { file: spelling = "", line, column, folder, name, statement }: FrameText,
  isLibrary = false,
): Frame {
  const file = toPlainPath(spelling);
  return {
    file,
    line: toPosition(line),
    column: toPosition(column),
    folder,
    function: name,
    statement: statement?.trim(),
    origin: isLibrary || isDependency(file) ? "dependency" : "own",
  };
}

export function isOwn(frame: Frame): boolean {
  return frame.origin === "own";
}

/** Neither blank nor a comment. */
export function isCode(line: string | undefined): boolean {
  return /^\s*(?!\/\/|#)\S/.test(line ?? "");
}

function toPosition(digits: string | undefined): number | undefined {
  const position = Number(digits);
  return position >= 1 && position < 2 ** 31 ? position : undefined;
}

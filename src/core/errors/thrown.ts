import { isDependency } from "./paths/file-kinds.ts";
import { toPlainPath } from "./paths/plain-path.ts";

/** One link of a cause chain. */
export interface Thrown {
  type: string | undefined;
  message: string;
  /** Innermost first, whichever way the language prints them. */
  frames: Frame[];
}

export interface Frame {
  file: string;
  line: number | undefined;
  column: number | undefined;
  /** For a bare file name, the folders that its package implies, such as `com/acme`. */
  folder: string | undefined;
  function: string | undefined;
  /** The line of code, from tools that always print it. */
  statement: string | undefined;
  /** The line of code above that one, where a test's report shows it. */
  previous?: string | undefined;
  /** From a backtrace that is printed only when asked for. It gives a location, and never counts in a signature. */
  isOptional?: boolean;
  /** The language's own library counts as a dependency. */
  origin: "own" | "dependency";
}

/** The pieces of a frame as text, so that a pattern's named groups can be passed as they are. */
export type FrameText = Partial<Record<"file" | "line" | "column" | "folder" | "name" | "statement", string>>;

const TYPE = /(?<type>(?:[A-Za-z_][\w$]{0,60}\.){0,10}(?:[A-Z][\w$]{0,80})?(?:Error|Exception|Warning|Rejection))/
  .source;
const CODE = /(?: \[[\w .-]{1,60}\])?/.source;

/** `TypeError: …` or `Error [ERR_X]: …`, perhaps after a logger's words. */
const TYPED_LINE = new RegExp(String.raw`(?:^|[\s[])${TYPE}${CODE}(?::(?: |$)(?<message>.*)|$)`);
const PROSE_BEFORE_BARE_TYPE = /^\s*(?!Uncaught)\S+ /;

export function namesErrorType(line: string): boolean {
  const groups = TYPED_LINE.exec(line)?.groups;
  return groups !== undefined && (groups.message !== undefined || !PROSE_BEFORE_BARE_TYPE.test(line));
}

/** An error from its first line, leaving out whatever a logger wrote before the type. */
export function toThrown(line: string): Thrown {
  const groups = namesErrorType(line) ? TYPED_LINE.exec(line)?.groups : undefined;
  return { type: groups?.type, message: groups ? (groups.message ?? "") : line.trim(), frames: [] };
}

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

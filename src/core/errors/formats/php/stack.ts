import { matchLines } from "../../lines.ts";
import { type Frame, type FrameText, toFrame } from "../../thrown.ts";

export const CLASS = /\\?[A-Za-z_]\w*(?:\\+\w+)*/.source;
export const STACK_ENTRY = /^\s*#\d+ (?:(?<file>.+?)\((?<line>\d+)\): |\[internal function\]: |\{main\})(?<call>[^(]*)/;

const NOT_A_FUNCTION = /\{closure|^(?:require|include)(?:_once)?$/;
const NOT_A_FILE = /^phar:|^(?:Unknown|Command line code|Standard input code)$|eval\(\)'d code$/;

export function toPhpFrame(place: FrameText): Frame {
  return toFrame(place, NOT_A_FILE.test(place.file ?? ""));
}

/** An entry names a call and the place it was made from, so each place lies in the function of the next entry. */
export function parseStack(site: FrameText, lines: readonly string[]): Frame[] {
  const entries = matchLines(lines, STACK_ENTRY);
  const frames = [site, ...entries].map(({ file, line }, depth) =>
    toPhpFrame({ file, line, name: parseFunctionName(entries[depth]?.call ?? "") }),
  );
  // A built-in function throws at the place of its call.
  const [first, second] = frames;
  const isBuiltIn = first?.file === second?.file && first?.line === second?.line;
  return frames.slice(isBuiltIn ? 1 : 0).filter((frame) => frame.file !== "");
}

function parseFunctionName(call: string): string | undefined {
  return NOT_A_FUNCTION.test(call) ? undefined : call.split(/\\|->|::/).at(-1) || undefined;
}

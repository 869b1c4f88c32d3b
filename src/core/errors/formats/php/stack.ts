import { type FrameText, toFrame } from "../../frame.ts";
import type { Frame, Thrown } from "../../recognition.ts";

export const CLASS = /\\?[A-Za-z_]\w*(?:\\+\w+)*/.source;
export const STACK_ENTRY = /^\s*#\d+ (?:(?<file>.+?)\((?<line>\d+)\): |\[internal function\]: |\{main\})(?<call>[^(]*)/;

const NOT_A_FUNCTION = /\{closure|^(?:require|include)(?:_once)?$/;
const NOT_A_FILE = /^phar:|^(?:Unknown|Command line code|Standard input code)$|eval\(\)'d code$/;
const TYPE_FIRST = new RegExp(`^(?<type>(?=[\\w\\\\]*(?:\\\\|Error|Exception))${CLASS}):(?: (?<message>.*)|$)`);

export function toPhpFrame(place: FrameText): Frame {
  return toFrame(place, NOT_A_FILE.test(place.file ?? ""));
}

/** An entry names a call and the place it was made from, so each place lies in the function of the next entry. */
export function parseStack(site: FrameText, lines: readonly string[]): Frame[] {
  const entries = lines.map((line) => STACK_ENTRY.exec(line)?.groups).filter((groups) => groups !== undefined);
  const frames = [site, ...entries].map(({ file, line }, depth) =>
    toPhpFrame({ file, line, name: functionName(entries[depth]?.call ?? "") }),
  );
  // A built-in function throws at the place of its call.
  const [first, second] = frames;
  const isBuiltIn = first?.file === second?.file && first?.line === second?.line;
  return frames.slice(isBuiltIn ? 1 : 0).filter((frame) => frame.file !== "");
}

/** From a message that may start with the exception's class. */
export function toException([first = "", ...rest]: readonly string[], frames: Frame[]): Thrown {
  const { type, message = type ? "" : first } = TYPE_FIRST.exec(first)?.groups ?? {};
  return { type, message: [message, ...rest].join("\n").trim(), frames };
}

function functionName(call: string): string | undefined {
  return NOT_A_FUNCTION.test(call) ? undefined : call.split(/\\|->|::/).at(-1) || undefined;
}

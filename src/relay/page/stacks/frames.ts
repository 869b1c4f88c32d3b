const MAX_FRAME_CHARS = 2_000;
const POSITION = String.raw`:(?<line>\d{1,9}):(?<column>\d{1,9})`;
const ADDRESS = String.raw`(?<address>(?:blob:)?[a-z][\w+.-]*:\/\/.*?)`;

const LAYOUTS: readonly RegExp[] = [
  // V8, in code that `eval` ran with no name of its own: the place is that of the call.
  // No part of it may overlap the next, or a line that only resembles it takes seconds to refuse.
  new RegExp(String.raw`^(?=.*\)$)\s*at (?<name>[^(]*)(?: \(eval at [^(]*)+ \(${ADDRESS}${POSITION}\).*\)$`),
  new RegExp(String.raw`^(?=.*\d\)$)\s*at (?<name>.*?) \(${ADDRESS}${POSITION}\)$`),
  new RegExp(String.raw`^\s*at (?<name>async )?${ADDRESS}${POSITION}$`),
  // Firefox in `eval`, and then Firefox and Safari
  new RegExp(String.raw`^(?<name>[^@:]*)@${ADDRESS} line (?<line>\d{1,9}) > .*$`),
  new RegExp(`^(?<name>[^@:]*)@${ADDRESS}${POSITION}$`),
  new RegExp(`^${ADDRESS}${POSITION}$`),
];

/** Each engine's way to say that a function has no name. Firefox calls a closure in `render` `render/<`. */
const NAMELESS = /<$|<anonymous>$|^(?:(?:global|module|eval) code|eval|async)$/;

/** Lines and columns count from 1. */
export interface Frame {
  name: string;
  address: string;
  line: number;
  column: number;
}

export interface MappedFrame extends Frame {
  /** Set when it is the project's own code. `line` is left out when only the file is certain. */
  place?: { file: string; line?: number };
}

/** One line of `error.stack`, from any browser. */
export function parseFrame(text: string): Frame | undefined {
  if (text.length > MAX_FRAME_CHARS || !text.includes("://") || !/:\d+\)?$/.test(text)) return undefined;
  for (const layout of LAYOUTS) {
    const { name = "", address, line, column = 1 } = layout.exec(text)?.groups ?? {};
    if (address) return { name: plainName(name), address, line: Number(line), column: Number(column) };
  }
  return undefined;
}

function plainName(name: string): string {
  // Firefox puts what scheduled a call before a `*`, and the enclosing functions before a `/`.
  const own = name.trim().replace(/^.*\*/, "");
  // webpack names a module's function by its path.
  return NAMELESS.test(own) || own.includes("./") ? "" : own.replace(/^.*\//, "");
}

export function formatFrame({ name, address, line, column }: Frame): string {
  const place = `${address}:${line}:${column}`;
  return `    at ${name ? `${name} (${place})` : place}`;
}

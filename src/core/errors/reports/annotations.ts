import { writeFailure } from "./failure-block.ts";

/** GitHub's workflow command. Its properties are separated by commas, and have their own commas and colons escaped. */
const ANNOTATION = /^::error (?:[^:,]*,)*?title=(?<title>[^:,]+)[^:]*::(?<error>.*)/;
const ESCAPE = /%(?:0A|0D|25|3A|2C)/g;
const HAS_STACK = /%0A +(?:❯|at) /;

/** The `github-actions` reporters of Vitest and Jest. */
export function expandAnnotations(lines: readonly string[], isRepeated: () => boolean): readonly string[] {
  const isFailure = (line: string): boolean => line.startsWith("::error ") && HAS_STACK.test(line);
  if (!lines.some(isFailure)) return lines;
  if (isRepeated()) return lines.filter((line) => !isFailure(line));
  return lines.flatMap((line) => {
    const { title, error = "" } = (isFailure(line) && ANNOTATION.exec(line)?.groups) || {};
    return title ? writeFailure(decode(title), decode(error)) : line;
  });
}

function decode(text: string): string {
  return text.replace(ESCAPE, decodeURIComponent);
}

import { firstMatch, skipBlanks, skipLines } from "../../lines.ts";
import { type Thrown, toFrame, toThrown } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findCompileError } from "../javascript/compile-error.ts";
import { findErrorEnd, parseChain } from "../javascript/v8-stack.ts";

const NEXT_REPORT = /\[vite\] |^\[!\] |^error during build:/;
const COUNT = /^\s*(?:(?:\[[\w:@/-]+\] )?(?:Build|Transform) failed with \d+ errors?:)?$/;
const TAGS = /^\s*(?:(?:\[[\w:@/ -]+\]|\(plugin [^)]+\)|(?:Rollup)?Error):? +)+/;
const PLACE = /^\s*(?:[Ff]ile: )?(?<file>(?:[A-Za-z]:)?[^\s:]+\.\w+)(?:(?::| \()(?<line>\d+):(?<column>\d+)\)?)?$/;
const IMPORTER = / from "(?<file>[^"]+)"/;

/** Vite's build, its development server and its overlay, and Rollup's command line. */
export const vite: Format = {
  isBuild: true,
  isPathAsTyped: true,
  opening:
    /^(?:error during build:$|\[!\] (?=\(plugin |\w*Error: )|(?=\[plugin:[\w:@/-]+\] )|(?:[\d:]+ (?:[AP]M )?)?\[vite\] (?:\(\w+\) )?(?:Internal server|Pre-transform) error: )(?<text>.*)/,
  read({ lines, at, groups: { text = "" } }) {
    const isCount = text !== "" && COUNT.test(text);
    const end = findErrorEnd(lines, isCount ? skipBlanks(lines, at + 1) : at + 1, NEXT_REPORT);
    const report = [text, ...lines.slice(at + 1, end)];
    const body = report.slice(skipLines(report, 0, COUNT));
    if (body.length === 0) return undefined;
    return toReading("error", findCompileError(body) ?? parsePluginError(body), end);
  },
};

/** One line says what is wrong. The rest is advice, and a place in one of several spellings. */
function parsePluginError([first = "", ...rest]: readonly string[]): Thrown {
  const place = firstMatch(rest, PLACE) ?? IMPORTER.exec(first)?.groups;
  const [{ frames }] = parseChain(rest);
  return { ...toThrown(first.replace(TAGS, "")), frames: place ? [toFrame(place)] : frames };
}

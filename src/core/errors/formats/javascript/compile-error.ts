import { type Thrown, toFrame } from "../../thrown.ts";
import { findStatement } from "./frames.ts";

const FILE = /(?<file>(?:[A-Za-z]:)?[^\s:][^:\n]{0,300}?\.[a-z]{1,6})/.source;
const POSITION = /(?<line>\d+):(?<column>\d+)/.source;
/** `[plugin] `, `[CODE] ` and a bare `Error: `, which each tool on the way may add. */
const TAGS = /^ {0,12}(?:(?:\[[\w:@/ -]{1,40}\]|\(plugin [^)\n]{1,40}\)|(?:Rollup)?Error|ERROR):? +){0,4}/.source;
const MAX_LINES = 40;

interface Compiler {
  name: string;
  pattern: RegExp;
  /** Whether the line of code is printed wherever this compiler's errors are. */
  showsCode: boolean;
}

function defineCompiler(name: string, source: string, showsCode = true): Compiler {
  return { name, pattern: new RegExp(TAGS + source, "m"), showsCode };
}

const COMPILERS: readonly Compiler[] = [
  defineCompiler("esbuild", `${FILE}:${POSITION}: ERROR: (?<message>.+)`, false),
  defineCompiler(
    "Babel",
    String.raw`(?:SyntaxError: )?${FILE}: (?:SyntaxError: )?(?<message>.+?)\.? \(${POSITION}\):?$`,
  ),
  defineCompiler("Rollup", String.raw`${FILE} \(${POSITION}\): (?<message>.+)`, false),
  defineCompiler(
    "PostCSS",
    String.raw`(?:CssSyntaxError: |(?<=\[postcss\] ))(?:[\w-]+: )?${FILE}:${POSITION}: (?<message>.+)`,
    false,
  ),
  defineCompiler("SWC, Oxc, Rolldown", String.raw`(?:[x×] )?(?<message>\S.*)\n +(?:,-|╭─)\[ ?${FILE}:${POSITION} ?\]`),
  defineCompiler(
    "Sass",
    String.raw`(?:SassError: )?(?<message>\S.*)\n +[╷,]\n(?:.*\n){1,12}? +[╵']\n +${FILE} ${POSITION} `,
  ),
];

/**
 * A compiler's complaint about a source file. Bundlers and test runners pass these on inside errors
 * of their own, whose stacks lead only through the tools.
 */
export function findCompileError(lines: readonly string[]): Thrown | undefined {
  const report = lines.slice(0, MAX_LINES);
  const text = report.join("\n");
  for (const { pattern, showsCode } of COMPILERS) {
    const groups = pattern.exec(text)?.groups;
    if (!groups) continue;
    const statement = showsCode ? findStatement(report, groups.line) : undefined;
    return { type: undefined, message: groups.message ?? "", frames: [toFrame({ ...groups, statement })] };
  }
  return undefined;
}

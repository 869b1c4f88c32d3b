import { findLine, skipLines, splitAt } from "../../lines.ts";
import { type Frame, type Thrown, toFrame } from "../../thrown.ts";
import { type Chain, type Cursor, type Format, toFinding, type Wording } from "../format.ts";

/** The runtime translates "at", "in" and "line". */
const AT = /(?:at|(?<= )(?:bei|à|en|em|in|w|в|在|場所|위치:)) /.source;
/** Parameters never hold a path, as other runtimes' brackets do. Mono sets them off with a space, and adds an offset. */
const METHOD =
  /(?<method>[A-Za-z_<][^\s().]*\.[^\s()]+)(?: (?=\([^()]*\) [[<]))?\((?!Native Method|Unknown Source)(?:[A-Za-z][^():/]*)?\)(?:\+\w+\(\))?/
    .source;
const OFFSET = /(?: \[0x\w+\]| <0x[\w +]+>| \+ 0x\w+)?/.source;
const SOURCE = /(?: \S{1,10} (?<file>\S.*):(?:\S{1,10} )?(?<line>\d+)\.?)?/.source;

const FRAME = new RegExp(String.raw`^\s*(?:\d+\) +)?${AT}${METHOD}${OFFSET}${SOURCE}$`);
const UNITY_FRAME = /^(?<method>[\w.+<>`[\]:]+) \([^()]*\) \(at (?<file>[^:]+):(?<line>\d+)\)$/;
const XUNIT_FRAME = /^\s*(?<file>\S.*)\((?<line>\d+),\d+\): at (?<method>[^\s()]+)\(/;

const LIBRARY =
  /^(?:System|Microsoft|Windows|MS|Interop|Internal|Mono|Unity\w*|Xamarin|Android|Java|FSharp|Xunit|NUnit|Moq|NSubstitute|FluentAssertions|Shouldly|Castle|Newtonsoft|Npgsql|MySql\w*|Dapper|MongoDB|StackExchange|AutoMapper|Autofac|MediatR|FluentValidation|Polly|Serilog|NLog|Grpc|Azure|Amazon|Google|Swashbuckle|RestSharp|Avalonia)[.+]/;
const LOCAL_FUNCTION = /g__(\w+)\|/;
/** Lambdas, iterators and async methods compile to names with their holder's in angle brackets. */
const HOLDER = /<(\w+)>/;

const TYPE = /(?:[A-Z]\w{0,60}[.+]){0,10}\w{0,80}(?:Exception|Error)(?:`\d\[[^\]]*\])?/.source;
const CODE = /(?: \([\w, -]+\))?/.source;

const HEADER = new RegExp(`^(?<type>${TYPE})${CODE}(?: ?:(?: |$)(?<message>.*)|$)`, "s");
/** `--->` from the runtime, `---->` from NUnit and `----` from xUnit. */
const INNER = new RegExp(String.raw`\s-{3,}>? (?=${TYPE}${CODE} ?:|(?:[A-Z]\w*\.)+\w+: )`);
/** The runtime prints the innermost exception's frames first. Test frameworks print them last. */
const END_OF_INNER = /^\s*--- End of inner exception/;
const START_OF_INNER = /^\s*(?:-+ Inner Stack Trace|--\w+Exception$)/;
/** Wrappers with no information, which appear or not depending on how a task was awaited or a method called. */
const WRAPPER_TYPE = /\.(?:Aggregate|TargetInvocation)Exception$/;

export const EXCEPTION_WORDING: Wording = [
  { name: "unparsable input", pattern: /^The input string '.*' was not/g, becomes: "Input string was not" },
  { name: "unparsable date", pattern: /^(?:The s|S)tring '.*' (was not recognized)/g, becomes: "String $1" },
  { name: "duplicate key", pattern: /(has already been added\.) Key: .*/g, becomes: "$1" },
  { name: "parameter, before .NET Core 3", pattern: /^Parameter name: (\w+)/g, becomes: "(Parameter '$1')" },
  { name: "brackets, which hide a compared status", pattern: /<(\d+)>/g, becomes: " $1" },
  { name: "full stop, which differs by runtime", pattern: /\.(?=$| \(Parameter)/g, becomes: "" },
  { name: "the same file again", pattern: /^File name: '.*/g, becomes: "" },
];

const MAX_MESSAGE_LINES = 40;

const NAMED = new RegExp(String.raw`(?<![\w.+])${TYPE}(?: \([\w, -]+\))?(?:: |:?$)`);
const INTRODUCTION = /^(?:Unhandled [Ee]xception[.:] |\[ERROR\] FATAL UNHANDLED EXCEPTION: )/;
const INNER_LINE = /^\s*---> /;
const RULE = /^\s*(?:--- .* ?---|<---|at \(wrapper .*|at lambda_method.*|at [^\s(]+\(.*\))$/;
/** An aggregate's other exceptions follow the whole trace of its first. */
const SIBLING = /^\s*---> \(Inner Exception #\d+\) /;

/** `Exception.ToString()`, whether the runtime or a logger called it. */
export const dotnetException: Format = {
  opening: FRAME,
  wording: EXCEPTION_WORDING,
  read(cursor) {
    const { lines, at } = cursor;
    const start = findHeader(cursor);
    const end = findStackEnd(lines, at);
    const first = (lines[start] ?? "").replace(INTRODUCTION, "");
    const header = start < at ? first.slice(Math.max(0, first.search(NAMED))) : first;
    const report = [header, ...lines.slice(start + 1, end)].map((line) => line.replace(/<---$/, ""));
    const traces = splitAt(report, SIBLING);
    return { findings: traces.map((trace) => toFinding("error", parseTrace(trace))), end };
  },
};

export const unityException: Format = { ...dotnetException, opening: UNITY_FRAME };

/** The nearest line above that names an outermost exception, or else the line just above. */
function findHeader({ lines, at, floor }: Cursor): number {
  for (let above = at - 1; above >= Math.max(floor, at - MAX_MESSAGE_LINES); above--) {
    const line = lines[above] ?? "";
    if (INTRODUCTION.test(line) || (NAMED.test(line) && !INNER_LINE.test(line))) return above;
  }
  return Math.max(floor, at - 1);
}

function findStackEnd(lines: readonly string[], at: number): number {
  const isStack = (line: string): boolean =>
    parseFrame(line.replace(/<---$/, "")) !== undefined || RULE.test(line) || SIBLING.test(line);
  let end = at;
  do end = skipLines(lines, end + 1, isStack);
  while (lines[end] === "" && SIBLING.test(lines[end + 1] ?? ""));
  return end;
}

/** An exception with its inner ones, from lines that begin with its type or its message. */
export function parseTrace(block: readonly string[]): Chain {
  const stack = findLine(block, 0, (line) => parseFrame(line) !== undefined || END_OF_INNER.test(line));
  const links = block.slice(0, stack).join("\n").split(INNER).map(parseHeader);
  const stacks = parseStacks(block.slice(stack));
  // Counted from the root cause, whose frames matter most if a paste has lost some of the others.
  for (const [depth, frames] of stacks.toReversed().entries()) {
    const link = links.at(-1 - depth) ?? links[0];
    for (const frame of frames) link?.frames.push(frame);
  }
  const [error = parseHeader(""), ...causes] = links;
  return removeWrappers([error, ...causes]);
}

function parseHeader(text: string): Thrown {
  const { type, message = "" } = HEADER.exec(text.trim())?.groups ?? { message: text };
  return { type, message: message.trim(), frames: [] };
}

/** Each exception's frames, the outermost exception's first. */
function parseStacks(lines: readonly string[]): Frame[][] {
  const stacks: Frame[][] = [[]];
  for (const line of lines) {
    const frame = parseFrame(line);
    if (frame) stacks.at(-1)?.push(frame);
    else if (END_OF_INNER.test(line) || START_OF_INNER.test(line)) stacks.push([]);
  }
  if (!lines.some((line) => START_OF_INNER.test(line))) stacks.reverse();
  const all = stacks.flat();
  return stacks.map((frames) => markFramesWithoutSymbols(frames, all));
}

function removeWrappers(chain: Chain): Chain {
  const start = chain.findIndex(({ type = "" }) => !WRAPPER_TYPE.test(type));
  const error = chain[start];
  if (!error) return chain;
  const unwrapped = chain.slice(0, start + 1).reverse();
  const frames = unwrapped.flatMap((thrown) => thrown.frames);
  return [{ ...error, frames }, ...chain.slice(start + 1)];
}

export function parseFrame(text: string): Frame | undefined {
  const { method, file, line } = (FRAME.exec(text) ?? UNITY_FRAME.exec(text) ?? XUNIT_FRAME.exec(text))?.groups ?? {};
  if (!method) return undefined;
  const names = method.replace(/\[.*?\]|`\d+/g, "").split(/[.+]+/);
  const name = (LOCAL_FUNCTION.exec(method) ?? HOLDER.exec(method))?.[1] ?? names.at(-1);
  const hasSource = file !== undefined && !file.startsWith("<");
  // Without debug symbols there is no file name, so the class's name is used.
  const className = names.slice(0, -1).findLast((part) => !part.startsWith("<"));
  return toFrame(hasSource ? { file, line, name } : { file: `${className}.cs`, name }, LIBRARY.test(method));
}

/** If the project's frames have line numbers, a frame without one is from a dependency. */
function markFramesWithoutSymbols(frames: readonly Frame[], trace: readonly Frame[]): Frame[] {
  const hasSymbols = trace.some((frame) => frame.line && frame.origin === "own");
  return frames.map((frame) => (hasSymbols && !frame.line ? { ...frame, origin: "dependency" } : frame));
}

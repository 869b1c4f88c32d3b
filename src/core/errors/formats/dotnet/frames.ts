import { toFrame } from "../../frame.ts";
import type { Frame } from "../../recognition.ts";

/** The runtime translates "at", "in" and "line". */
const AT = /(?:at|(?<= )(?:bei|à|en|em|in|w|в|在|場所|위치:)) /.source;
/** Parameters never hold a path, as other runtimes' brackets do. Mono sets them off with a space, and adds an offset. */
const METHOD =
  /(?<method>[A-Za-z_<][^\s().]*\.[^\s()]+)(?: (?=\([^()]*\) [[<]))?\((?!Native Method|Unknown Source)(?:[A-Za-z][^():/]*)?\)(?:\+\w+\(\))?/
    .source;
const OFFSET = /(?: \[0x\w+\]| <0x[\w +]+>| \+ 0x\w+)?/.source;
const SOURCE = /(?: \S{1,10} (?<file>\S.*):(?:\S{1,10} )?(?<line>\d+)\.?)?/.source;

export const FRAME = new RegExp(String.raw`^\s*(?:\d+\) +)?${AT}${METHOD}${OFFSET}${SOURCE}$`);
export const UNITY_FRAME = /^(?<method>[\w.+<>`[\]:]+) \([^()]*\) \(at (?<file>[^:]+):(?<line>\d+)\)$/;
const XUNIT_FRAME = /^\s*(?<file>\S.*)\((?<line>\d+),\d+\): at (?<method>[^\s()]+)\(/;

const LIBRARY =
  /^(?:System|Microsoft|Windows|MS|Interop|Internal|Mono|Unity\w*|Xamarin|Android|Java|FSharp|Xunit|NUnit|Moq|NSubstitute|FluentAssertions|Shouldly|Castle|Newtonsoft|Npgsql|MySql\w*|Dapper|MongoDB|StackExchange|AutoMapper|Autofac|MediatR|FluentValidation|Polly|Serilog|NLog|Grpc|Azure|Amazon|Google|Swashbuckle|RestSharp|Avalonia)[.+]/;
const LOCAL_FUNCTION = /g__(\w+)\|/;
/** Lambdas, iterators and async methods compile to names with their holder's in angle brackets. */
const HOLDER = /<(\w+)>/;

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
export function markFramesWithoutSymbols(frames: readonly Frame[], trace: readonly Frame[]): Frame[] {
  const hasSymbols = trace.some((frame) => frame.line && frame.origin === "own");
  return frames.map((frame) => (hasSymbols && !frame.line ? { ...frame, origin: "dependency" } : frame));
}

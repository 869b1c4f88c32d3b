import { findLine } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const NODE = /\s*(?:\d+(?::\d+)?>)?/.source;
const ORIGIN = /(?<file>(?:[A-Za-z]:)?[^\s:][^:]{0,400}?)(?:\((?<line>\d+)(?:,(?<column>\d+))?[\d,-]*\))? ?: /.source;
const CATEGORY = /(?:fatal |Command line )?(?<severity>error|warning) (?:(?!TS\d)(?<code>[A-Za-z]{1,10}\d{3,5}) ?)?: /
  .source;
const DIAGNOSTIC = new RegExp(`^${NODE}(?:${ORIGIN})?${CATEGORY}(?<text>.*)`);

const PROJECT = / \[[^[\]]+\.(?:\w*proj|slnx?)(?:::[^[\]]*)?\]$/;
const TOOLSET = /[\\/](?:dotnet[\\/]sdk|Sdks|Microsoft Visual Studio|Windows Kits|MSBuild|vcpkg\w*)[\\/]/;
/** A count of the errors above, or a child process's exit status. */
const SUMMARY = /^(?:LNK1120|MSB3073|MSB6006|MSB8066)$/;
const VISUAL_CPP_CODE = /^(?:C|D|LNK)\d/;

/** The canonical `origin(line,column): error CODE: text` of csc, MSBuild, NuGet and Visual C++. */
export const msbuild: Format = {
  isPathAsTyped: true,
  keyword: /error |warning /,
  opening: DIAGNOSTIC,
  wording: [
    { name: "hint", pattern: / \(are you missing .*|\s\(https:\/\/\S+\)$/g, becomes: "" },
    { name: "feeds, which differ by machine", pattern: /(?: No packages exist|^- Found \d+ version).*/g, becomes: "" },
  ],
  read({ lines, at, groups }) {
    const { code, line, file = "", severity, text = "" } = groups;
    if (!code && !line && !/proj$/.test(file)) return undefined;
    if (SUMMARY.test(code ?? "")) return { findings: [], end: at + 1 };
    // A message of several lines repeats everything before its text on each of them.
    const prefix = lines[at]?.slice(0, -text.length) ?? "";
    const end = findLine(lines, at + 1, (next) => !next.startsWith(`${prefix} `));
    const message = [text, ...lines.slice(at + 1, end).map((next) => next.slice(prefix.length))]
      .map((rawMessage) => rawMessage.replace(PROJECT, ""))
      .join("\n");
    const frames = line ? [toFrame(groups, TOOLSET.test(file))] : [];
    const language = VISUAL_CPP_CODE.test(code ?? "") ? "cpp" : "csharp";
    return toReading(severity === "error" ? "error" : "warning", { type: code, message, frames }, end, { language });
  },
};

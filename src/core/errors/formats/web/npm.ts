import { firstMatch, skipLines } from "../../lines.ts";
import type { MessageRule } from "../../signature/message-rules.ts";
import { namesErrorType, type Thrown } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { parseChain } from "../javascript/v8-stack.ts";

const PREFIX = /^npm (?:error|ERR!)(?: |$)/;
const CODE = /^code (?<code>\S+)$/;
/** A heading that npm repeats before each line of some reports. */
const LABEL = /^(?:\d{3}|notarget|enoent|engine|notsup|network|JSON\.parse|ERESOLVE)(?: +|$)/;
const METADATA =
  /^(?:$|(?:code|errno|syscall|path|dest|signal|workspace|location|command) |Lifecycle script|A complete log|Error: command failed| +(?:in workspace|at location)|(?:Linux|Darwin|Windows_NT) \d|argv "|(?:node|npm) +v\d|.*_logs[\\/])/;
const SCRIPT_FAILED = /^(?:command failed|Lifecycle script|code ELIFECYCLE)/;
const OWN_SCRIPT_FAILED = /^(?:Failed at the \S+ \S+ script|This is probably not a problem with npm)/;
const CONFLICT = /^(?:Found: |peer(?:Optional)? \S+ from )/;
const OUT_OF_SYNC = /^(?:Missing|Invalid): /;
const COMPLAINS = /\b(?:error:|not found|denied)/i;

/** Removes the registry's address, so that an error has the same signature through a mirror. */
export const REGISTRY: MessageRule = {
  name: "registry",
  pattern: /https?:\/\/\S*?\/((?:@[\w.-]+(?:\/|%2[fF]))?[\w.-]*)(?=:?(?: |$))/g,
  becomes: "$1",
};

export const npm: Format = {
  opening: PREFIX,
  wording: [
    REGISTRY,
    { name: "excerpt", pattern: / while parsing .*/g, becomes: "" },
    { name: "the registry's own words", pattern: /^(Not Found - GET \S+) - .*/g, becomes: "$1" },
  ],
  read({ lines, at }) {
    const end = skipLines(lines, at, PREFIX);
    const report = lines.slice(at, end).map((line) => line.replace(PREFIX, ""));
    const messageLines = report.map((line) => line.replace(LABEL, "")).filter((line) => !METADATA.test(line));
    const type = firstMatch(report, CODE)?.code;
    const isOwnScript = type === "ELIFECYCLE" || report.some((line) => OWN_SCRIPT_FAILED.test(line));
    if (messageLines.length === 0 || isOwnScript) return { findings: [], end };
    // A dependency's install script runs unseen, and npm quotes its output.
    if (report.some((line) => SCRIPT_FAILED.test(line)))
      return toReading("error", parseQuotedOutput(messageLines), end);

    const [first = "", second = ""] = messageLines;
    const details = messageLines.filter((line) => CONFLICT.test(line) || OUT_OF_SYNC.test(line)).slice(0, 2);
    const message = [first, ...(first === "Unsupported engine" ? [second] : details)].join("\n");
    return toReading("error", { type, message }, end);
  },
};

function parseQuotedOutput(output: readonly string[]): Thrown {
  const thrown = output.findIndex(namesErrorType);
  const start = thrown >= 0 ? thrown : output.findLastIndex((line) => COMPLAINS.test(line));
  const [{ type, message, frames }] = parseChain(output.slice(Math.max(0, start)));
  return { type, message: message.split("\n", 1).join(), frames };
}

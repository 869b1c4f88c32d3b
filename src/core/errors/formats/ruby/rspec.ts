import { dedent, findBlockEnd, findLine, skipBlanks, splitBetween, takeUntil } from "../../lines.ts";
import { isOwn, type Thrown } from "../../thrown.ts";
import { type Chain, type Format, toReading } from "../format.ts";
import { CLASS, isFrame, parseException, parseFrames } from "./exception.ts";

const FAILURE = /^\s*(?:\d+\.\d+\) )?Failure\/Error:(?: (?<code>.*))?$/;
const SEVERAL_FAILURES = /^\s+Got \d+ failures?/;
const TYPE = new RegExp(String.raw`^\s*${CLASS}:$`);
const CAUSED_BY = /^\s*# --- Caused by: ---$/;
const COMMENT = /^\s*# (?:-+$)?/;
const ADVICE = /^\s*(?:\(compared using |Diff:$|Diff for )/;
const OUTSIDE_EXAMPLES = /^(?:An error occurred (?:while loading |in an? `)|While loading .* a `raise SyntaxError)/;
const AFTER_LOADING = /^(?:No examples found|Finished in |Run options)/;
const MAX_LOAD_ERROR_LINES = 200;

export const rspec: Format = {
  opening: /^ {0,4}\d+\) (?<title>\S.*)/,
  read({ lines, at, groups: { title } }) {
    const next = lines[at + 1] ?? "";
    if (!FAILURE.test(next) && !SEVERAL_FAILURES.test(next) && !(TYPE.test(next) && next.includes("::")))
      return undefined;
    const end = findBlockEnd(lines, at);
    return toReading("test", parseReport(lines.slice(at + 1, end)), end, { testName: title });
  },
};

export const rspecLoadError: Format = {
  opening: OUTSIDE_EXAMPLES,
  read({ lines, at }) {
    const end = findLine(lines, at + 1, [AFTER_LOADING, OUTSIDE_EXAMPLES], at + MAX_LOAD_ERROR_LINES);
    return toReading("error", parseReport(lines.slice(at + 1, end)), end);
  },
};

function parseReport(lines: readonly string[]): Chain {
  const [failure = [], ...causes] = splitBetween(lines, CAUSED_BY);
  return [
    parseFailure(failure),
    ...causes.map((cause) => parseException(cause.map((line) => line.replace(COMMENT, "")))),
  ];
}

function parseFailure(lines: readonly string[]): Thrown {
  const at = lines.findIndex((line) => FAILURE.test(line));
  const code = FAILURE.exec(lines[at] ?? "")?.groups?.code;
  // Several lines of code stand under the heading, up to a blank line.
  const start = skipBlanks(lines, at < 0 || code ? at + 1 : findLine(lines, at, (line) => line === ""));
  const body = lines.slice(start);
  const thrown = TYPE.test(body[0] ?? "") ? parseException(body) : parseExpectation(body);
  const site = thrown.frames.find(isOwn);
  if (site && at >= 0 && thrown.type !== "SyntaxError") site.statement = code ?? lines[at + 1]?.trim();
  return thrown;
}

function parseExpectation(lines: readonly string[]): Thrown {
  const messageLines = dedent(takeUntil(lines, 0, [isFrame, ADVICE, FAILURE]).filter(Boolean));
  return { type: undefined, message: messageLines.join("\n"), frames: parseFrames(lines) };
}

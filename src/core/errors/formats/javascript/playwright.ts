import { dedent, findBlockEnd, takeUntil } from "../../lines.ts";
import { namesErrorType, toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { parseChain } from "./v8-stack.ts";

const AFTERMATH = /^(?:Retry #\d|attachment #\d|Error Context:)/;
/** The log of retries, whose length depends on timing. Only its first step is kept. */
const CALL_LOG = /\n\s*Call log:\n\s*(?:- (?:Expect|expect\.).*\n\s*)?(?:- )?(?<step>.*)[\s\S]*/;

export const playwright: Format = {
  language: "typescript",
  opening: /^ {0,2}\d+\) (?:\[[^\]]{1,60}\] › )?(?<file>[^›]+?):(?<line>\d+):(?<column>\d+) › (?<title>[^─]+)(?:─+)?$/,
  read({ lines, at, groups }) {
    const end = findBlockEnd(lines, at);
    const body = dedent(lines.slice(at + 1, end));
    const attempt = takeUntil(body, 0, AFTERMATH);
    // A test's timeout is announced above the error of the step that was waiting.
    const chain = parseChain(attempt.slice(Math.max(0, attempt.findIndex(namesErrorType))));
    const [error] = chain;
    error.message = error.message.replace(CALL_LOG, "\n$<step>");
    if (error.frames.length === 0) error.frames.push(toFrame(groups));
    return toReading("test", chain, end, { testName: groups.title?.trim().replaceAll(" › ", " > ") });
  },
};

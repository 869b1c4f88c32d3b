import { skipLines } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { findThrowableEnd, parseTrace } from "./stack-trace.ts";

/** The `java` command's own failures, and an uncaught throwable that was pasted or thrown without its frames. */
export const javaLauncher: Format = {
  opening:
    /^(?:Exception in thread "[^"]*" |Error: (?=Could not find or load main|Unable to initialize main|LinkageError occurred))(?<text>.*)/,
  read({ lines, at, groups: { text = "" } }) {
    const details = skipLines(lines, at + 1, /^(?:Caused by: |\s+)java\./);
    const end = Math.max(details, findThrowableEnd(lines, at, /^Exception in thread |^Error: /));
    return toReading("error", parseTrace([text, ...lines.slice(at + 1, end)]), end);
  },
};

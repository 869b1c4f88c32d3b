import { skipBlanks } from "../../lines.ts";
import type { Thrown } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findBacktraceEnd, parseException } from "./exception.ts";

const ABORTED = /^(?:bin\/)?(?:rake|rails) aborted!$/;
const CHILD_FAILED = /^Command failed with status/;

export const rake: Format = {
  opening: ABORTED,
  read({ lines, at }) {
    const links: Thrown[] = [];
    let next = at;
    let end: number;
    do {
      end = findBacktraceEnd(lines, next + 1, ABORTED) ?? next + 2;
      // Rake names every class but this one.
      links.push(parseException(lines.slice(next + 1, end), "RuntimeError"));
      next = skipBlanks(lines, end);
    } while (lines[next] === "Caused by:");
    const [error, ...causes] = links;
    return error && toReading(CHILD_FAILED.test(error.message) ? "warning" : "error", [error, ...causes], end);
  },
};

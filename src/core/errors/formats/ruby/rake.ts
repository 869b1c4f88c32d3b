import { skipBlanks } from "../../log/lines.ts";
import type { Thrown } from "../../recognition.ts";
import type { Format } from "../format.ts";
import { endOfBacktrace } from "./backtrace.ts";
import { parseException } from "./exception.ts";
import { RUBY_WORDING } from "./wording.ts";

const ABORTED = /^(?:bin\/)?(?:rake|rails) aborted!$/;
const CHILD_FAILED = /^Command failed with status/;

export const rake: Format = {
  language: "ruby",
  opening: ABORTED,
  wording: RUBY_WORDING,
  read({ lines, at }) {
    const links: Thrown[] = [];
    let next = at;
    let end: number;
    do {
      end = endOfBacktrace(lines, next + 1, ABORTED) ?? next + 2;
      // Rake names every class but this one.
      links.push(parseException(lines.slice(next + 1, end), "RuntimeError"));
      next = skipBlanks(lines, end);
    } while (lines[next] === "Caused by:");
    const [error, ...causes] = links;
    if (!error) return undefined;
    return {
      findings: [
        {
          kind: CHILD_FAILED.test(error.message) ? "warning" : "error",
          chain: [error, ...causes],
        },
      ],
      end,
    };
  },
};

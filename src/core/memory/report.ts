import { Failure } from "../failure.ts";
import { formatFix } from "./advice.ts";
import type { Conclusion, FixText, Report } from "./events.ts";
import { guessFixKind } from "./fix-kind.ts";

/** What one `debug_error` answer told its caller. */
interface GivenAnswer {
  rootCause?: string | undefined;
  offered: FixText[];
  /** A stored fix that was shown as memory but not offered, being unproven. */
  shown?: string | undefined;
}

/** What memory concludes from a report, given the answer that it is about. */
export function interpretReport(report: Report, advice: GivenAnswer): Conclusion {
  const own = (text: string | undefined): FixText | undefined =>
    text === undefined ? undefined : { text, kind: report.fixKind ?? guessFixKind(text) };
  // `actualFix` becomes the stored fix only when the answer offered none. Otherwise it is just logged.
  const foundAlone = advice.offered.length === 0 ? own(report.actualFix) : undefined;

  switch (report.result) {
    case "worked":
      return {
        held: requireFix(
          findAppliedFix(report, advice) ?? own(report.finalFix) ?? foundAlone,
          "That answer offered no fix, so there is nothing to remember yet. Send the report again with the change that worked in actualFix.",
        ),
      };
    case "worked_modified":
      return {
        held: requireFix(
          own(report.finalFix) ?? foundAlone,
          "worked_modified needs finalFix: the code that held after your changes. Send the report again with it.",
        ),
      };
    case "failed": {
      const tried = own(report.finalFix) ?? findAppliedFix(report, advice);
      return { failed: tried ? formatFix(tried) : advice.shown, held: foundAlone };
    }
    case "unused":
      return { held: foundAlone };
    case "diagnosis_wrong":
      return { wrongCause: advice.rootCause };
  }
}

function findAppliedFix({ fixRank = 1 }: Report, { offered }: GivenAnswer): FixText | undefined {
  if (offered.length === 0) return undefined;
  return requireFix(
    offered[fixRank - 1],
    `fixRank is ${fixRank}, but that answer's last fix has rank ${offered.length}.`,
  );
}

function requireFix(fix: FixText | undefined, message: string): FixText {
  if (!fix) throw new Failure("invalid_argument", message);
  return fix;
}

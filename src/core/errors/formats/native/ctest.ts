import { matchLines, skipLines } from "../../lines.ts";
import { type Format, toFinding } from "../format.ts";

const FAILED = /^\s+\d+ - (?<name>.+) \((?<status>[^()]+)\)/;

/** All that ctest says of a test unless it is asked for the test's output. */
export const ctestSummary: Format = {
  opening: /^The following tests FAILED:$/,
  read({ lines, at, floor }) {
    const end = skipLines(lines, at + 1, FAILED);
    const findings = matchLines(lines.slice(at + 1, end), FAILED).map(({ name: testName, status }) =>
      toFinding("symptom", { type: status, message: `'${testName}'` }, { testName }),
    );
    return { findings: floor > 0 ? [] : findings, end };
  },
};

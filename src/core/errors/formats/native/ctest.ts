import { findLine } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";

const FAILED = /^\s+\d+ - (?<name>.+) \((?<status>[^()]+)\)/;

/** All that ctest says of a test unless it is asked for the test's output. */
export const ctestSummary: Format = {
  language: undefined,
  opening: /^The following tests FAILED:$/,
  read({ lines, at, floor }) {
    const end = findLine(lines, at + 1, (line) => !FAILED.test(line));
    const findings = lines.slice(at + 1, end).map((line): Finding => {
      const { name: testName, status } = FAILED.exec(line)?.groups ?? {};
      return { kind: "symptom", testName, chain: [{ type: status, message: `'${testName}'`, frames: [] }] };
    });
    return { findings: floor > 0 ? [] : findings, end };
  },
};

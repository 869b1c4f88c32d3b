import { toFrame } from "../../frame.ts";
import { findLine } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";
import { toException } from "./exception.ts";
import { typed } from "./pytest.ts";

const FAILED = /^(?:FAILED|ERROR) (?<file>\S+\.py)(?:::(?<test>.+?))? - (?<said>.+)/;
const ONE_LINE = /^(?<file>\S.*\.py):(?<line>\d+): (?<said>(?:assert |[\w.]+(?:Error|Exception)\b|Failed: ).*)/;
const HEADING = /^=+ short test summary info =+$/;

/** The closing list of failures. It cuts messages short, so it counts only where nothing fuller came before. */
export const pytestSummary: Format = {
  language: "python",
  opening: FAILED,
  read({ lines, at, floor }) {
    const end = findLine(lines, at, (line) => !/^(?:FAILED|ERROR) /.test(line));
    if (floor > 0 && (floor === at || HEADING.test(lines[at - 1] ?? ""))) return { findings: [], end };
    const findings = lines.slice(at, end).flatMap((line): Finding[] => {
      const { file, test, said } = FAILED.exec(line)?.groups ?? {};
      if (!said) return [];
      const chain: Finding["chain"] = [toException([typed(said)], [toFrame({ file })])];
      return [{ kind: "test", testName: test?.replaceAll("::", "."), chain }];
    });
    return { findings, end };
  },
};

/** `--tb=line`. */
export const pytestLine: Format = {
  language: "python",
  opening: ONE_LINE,
  read({ at, groups }) {
    const thrown = toException([typed(groups.said ?? "")], [toFrame(groups)]);
    return { findings: [{ kind: "test", chain: [thrown] }], end: at + 1 };
  },
};

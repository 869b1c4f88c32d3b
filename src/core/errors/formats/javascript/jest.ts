import { endOfBlock } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { parseChain } from "./chain.ts";

const NOT_A_FAILURE = /^(?:Console|Deprecation Warning:?|Validation Warning:?)$/;
const NO_TEST = "Test suite failed to run";

export const jest: Format = {
  language: "javascript",
  opening: /^ {0,2}● (?<title>.+)/,
  read({ lines, at, groups: { title = "" } }) {
    // systemd marks its units with the same bullet, but leaves no blank line.
    if (lines[at + 1] !== "") return undefined;
    const end = endOfBlock(lines, at);
    if (NOT_A_FAILURE.test(title)) return { findings: [], end };
    if (end <= at + 2) return undefined;
    const testName = title === NO_TEST ? undefined : title.replaceAll(" › ", " > ");
    return { findings: [{ kind: "test", testName, chain: parseChain(lines.slice(at + 1, end)) }], end };
  },
};

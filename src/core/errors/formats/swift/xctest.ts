import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

/** A test is `-[Module.Suite test]` on Apple's systems and `Suite.test` elsewhere. */
export const xctest: Format = {
  keyword: /error: /,
  opening:
    /^(?<file>[^:]+):(?<line>\d+): error: (?:-\[(?:\w+\.)?(?<class>\w+) (?<method>\w+)\]|(?<name>\w+\.test\w*)) : (?<text>.*)/,
  read({ at, groups }) {
    const { file, line, name: testName = `${groups.class}.${groups.method}`, text = "" } = groups;
    // Outside Apple's systems the dash before a custom message is printed even when there is none.
    const failure = { message: text.replace(/ -$/, ""), frames: [toFrame({ file, line })] };
    return toReading("test", failure, at + 1, { testName });
  },
};

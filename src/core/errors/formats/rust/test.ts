import { dedent, findLine, firstMatch } from "../../lines.ts";
import { type Chain, type Format, type Reading, toReading } from "../format.ts";
import { attributeToTest, PANIC, readPanic, toRustFrame } from "./panic.ts";
import { RETURNED, readReturned, toLink } from "./returned-error.ts";

const CAPTURED = /^---- (?<name>.+) stdout ----$/;
const END_OF_CAPTURE = /^(?:failures:|successes:|test result: )/;
const STATUS = /^\s*(?:TRY \d+ )?[A-Z][A-Za-z]+ \[[\s>\d.]+s\] /;
const NO_PANIC = /^\s*note: (?<text>test did not panic as expected)(?: at (?<file>.+):(?<line>\d+):(?<column>\d+))?/;
const MAX_OUTPUT = 1000;

export const cargoTest: Format = {
  opening: CAPTURED,
  signsColumn: true,
  read: ({ lines, at, groups: { name = "" } }) =>
    readOutput(lines, at, name, (line) => CAPTURED.test(line) || END_OF_CAPTURE.test(line)),
};

export const nextest: Format = {
  opening: /^\s*(?:TRY \d+ )?(?:FAIL|SIG[A-Z]+|ABORT) \[ *[\d.]+s\] (?:\([^()]*\) )?\S+ +(?<name>\S+)$/,
  read: ({ lines, at, groups: { name = "" } }) => readOutput(lines, at, name, (line) => STATUS.test(line)),
};

function readOutput(lines: readonly string[], at: number, name: string, isEnd: (line: string) => boolean): Reading {
  const end = findLine(lines, at + 1, isEnd, at + MAX_OUTPUT);
  // A doctest is named after its line.
  const testName = name.replace(/ \(line \d+\)$/, "");
  const chain = findFailure(dedent(lines.slice(at + 1, end)), testName);
  // Output with no failure of its own is left to other formats: a doctest that does not compile quotes rustc.
  return chain ? toReading("test", chain, end, { testName }) : { findings: [], end: at + 1 };
}

function findFailure(output: readonly string[], testName: string): Chain | undefined {
  const panic = output.findIndex((line) => PANIC.test(line));
  if (panic >= 0) return [attributeToTest(readPanic(output, panic).thrown, testName)];
  const returned = output.findLastIndex((line) => RETURNED.test(line));
  if (returned >= 0) return readReturned(output, returned).chain;
  const note = firstMatch(output, NO_PANIC);
  return note && [{ ...toLink(note.text ?? ""), frames: note.file ? [toRustFrame({ ...note, name: testName })] : [] }];
}

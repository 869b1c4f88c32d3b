import { skipBlanks } from "../../lines.ts";
import type { Frame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { pickRaceStack } from "../native/frames.ts";
import { findTestName, readStack } from "./panic.ts";

const ACCESS = /^(?:Previous )?(?:atomic )?(?:read|write) at 0x/i;

export const goRace: Format = {
  opening: /^WARNING: DATA RACE$/,
  read({ lines, at }) {
    const accesses: Frame[][] = [];
    let end = at + 1;
    for (let next = end; ACCESS.test(lines[next] ?? ""); next = skipBlanks(lines, end)) {
      const stack = readStack(lines, next + 1);
      accesses.push(stack.frames);
      end = stack.end;
    }
    const frames = pickRaceStack(accesses);
    const testName = findTestName(frames);
    return toReading(testName ? "test" : "error", { message: "data race", frames }, end, { testName });
  },
};

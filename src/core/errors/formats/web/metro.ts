import { firstMatch } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { findErrorEnd } from "../javascript/v8-stack.ts";

const UNRESOLVED =
  /^(?:\s*(?:error|ERROR|Error|bundling failed):? +){0,3}Unable to resolve (?:module )?["`]?(?<name>[^\s"`]+)["`]? from ["`]?(?<file>[^"`]+?\.[cm]?[jt]sx?)\b/;
const MARKED = /^> +(?<line>\d+) \|/;

/** React Native's and Expo's bundler. Its syntax errors are Babel's. */
export const metro: Format = {
  isBuild: true,
  opening: UNRESOLVED,
  read({ lines, at, groups: { name, file } }) {
    const end = findErrorEnd(lines, at + 1, UNRESOLVED);
    const frames = [toFrame({ file, ...firstMatch(lines.slice(at, end), MARKED) })];
    return toReading("error", { message: `Unable to resolve "${name}"`, frames }, end);
  },
};

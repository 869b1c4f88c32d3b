import { toFrame } from "../../thrown.ts";
import { type Format, readOneLine, toReading } from "../format.ts";

const RECIPE_FAILED = /^\[(?:(?<file>[^:\]]+):(?<line>\d+): )?(?<target>.+)\] (?<status>.+)/;
const NOT_A_FAILURE = /^(?:Waiting for unfinished|Deleting )/;
const MAKE = /(?:mingw32-|g)?make(?:\.exe)?(?:\[\d+\])?: /.source;
const MISSING_PROGRAM = /(?<program>[^\s:]+): (?:No such file or directory|Command not found)$/.source;

export const make: Format = {
  opening: new RegExp(String.raw`^${MAKE}(?:\*\*\* (?<text>.+?)(?: {2}Stop\.)?$|${MISSING_PROGRAM})`),
  read({ lines, at, groups: { text = "", program } }) {
    if (program) {
      const place = RECIPE_FAILED.exec(lines[at + 1]?.split("*** ")[1] ?? "")?.groups;
      const frames = place?.file ? [toFrame(place)] : [];
      return toReading("error", { message: `${program}: command not found`, frames }, at + 1);
    }
    // A failed recipe is not read here: its own output gives the reason, even if no format matches that output.
    if (RECIPE_FAILED.test(text) || NOT_A_FAILURE.test(text)) return undefined;
    return toReading("error", { message: text }, at + 1);
  },
};

/** An error in the makefile itself. */
export const makefile: Format = {
  keyword: /Stop\.|No such file/,
  opening:
    /^(?<file>[^\s:]+):(?<line>\d+): (?:\*\*\* (?<text>.+?)\.? {2}Stop\.|(?<missing>\S+: No such file or directory))$/,
  read: ({ at, groups: { text, missing = "", ...place } }) =>
    toReading("error", { message: text ?? missing, frames: [toFrame(place)] }, at + 1),
};

export const ninja: Format = {
  opening: /^ninja: (?:error|fatal): (?:(?<file>\S+\.ninja):(?<line>\d+): )?(?<message>.+)/,
  read: readOneLine(),
};

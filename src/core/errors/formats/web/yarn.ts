import { findLine } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { isFrame } from "../javascript/frames.ts";
import { REGISTRY } from "./npm.ts";

/** Yarn 1 says only "error", so its messages are known by how they begin. */
const CLASSIC =
  /error (?:An unexpected error occurred: "|Error: (?=http)|(?=Command "|Couldn't find |Your lockfile |\S+@\S+: The (?:engine|platform) ))/;
/** Later versions number every line, and tell errors from notes only by colour. These numbers are failures. */
const MODERN = /➤ (?<type>YN00(?:01|09|16|18|27|28|35|41|82)): (?:│ )?/;

export const yarn: Format = {
  opening: new RegExp(`^(?:${CLASSIC.source}|${MODERN.source})(?<message>.+)`),
  wording: [REGISTRY],
  read({ lines, at, groups: { type, message = "" } }) {
    const end = findLine(lines, at + 1, (line) => !isFrame(line) && !(type && line.includes(type)));
    return toReading("error", { type, message: message.replace(/(?<=found)"\.$/, "") }, end);
  },
};

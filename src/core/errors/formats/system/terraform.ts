import { findLine, firstMatch } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const BOX = /^│ ?/;
const TITLE = /^(?:│ )?(?<level>Error|Warning): (?<title>.+)/;
const PLACE = /^ {2}on (?<file>.+?) line (?<line>\d+)(?:, in (?<block>.+))?:$/;
const MAX_LINES = 60;

/** Terraform and OpenTofu. With colour a diagnostic is drawn in a box. */
export const terraform: Format = {
  isPathAsTyped: false,
  opening: TITLE,
  wording: [{ name: "request", pattern: /,? (?:Request|Host) ?ID: [^\s,]+/gi, becomes: "" }],
  read({ lines, at, groups: { level, title } }) {
    const isBoxed = BOX.test(lines[at] ?? "");
    if (!isBoxed && !lines.slice(at + 2, at + 4).some((line) => PLACE.test(line))) return undefined;
    const limit = findLine(lines, at + 1, (line) => (isBoxed ? !BOX.test(line) : TITLE.test(line)), at + MAX_LINES);
    const body = lines.slice(at + 1, limit).map((line) => line.replace(BOX, ""));
    const place = firstMatch(body, PLACE);
    // The first paragraph at the margin explains the title. Without a box, it may instead be whatever came next.
    const start = findLine(body, 0, /^[A-Z"]/);
    const stop = findLine(body, start, (line) => line === "" || /^g?make\b/.test(line));
    const message = `${title}\n${body.slice(start, stop).join(" ")}`.trim();
    const name = place?.block?.replaceAll('"', "").replaceAll(" ", "/");
    const frames = place ? [toFrame({ ...place, name }, place.file?.startsWith(".terraform"))] : [];
    const kind = level === "Error" ? "error" : "warning";
    return toReading(kind, { message, frames }, at + 1 + stop);
  },
};

import { findBlockEnd, firstMatch } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const PLACE = /^ +(?<file>\S.*):(?<line>\d+):(?<column>\d+):$/;
const ORIGIN = / \[(?:plugin )?[\w:-]+\]$/;

/** esbuild's own log, which is also Angular's and Wrangler's. */
export const esbuild: Format = {
  isBuild: true,
  opening: /^[✘X▲] \[(?<severity>ERROR|WARNING)\] (?:(?<code>(?:TS|NG)-?\d+): )?(?<text>.+)/,
  read({ lines, at, groups: { severity, code, text = "" } }) {
    const end = findBlockEnd(lines, at);
    const place = firstMatch(lines.slice(at + 1, end), PLACE);
    const thrown = { type: code, message: text.replace(ORIGIN, ""), frames: place ? [toFrame(place)] : [] };
    return toReading(severity === "ERROR" ? "error" : "warning", thrown, end);
  },
};

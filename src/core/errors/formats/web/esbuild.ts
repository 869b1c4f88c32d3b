import { toFrame } from "../../frame.ts";
import { endOfBlock } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { firstMatch, toReading } from "../reading.ts";

const PLACE = /^ +(?<file>\S.*):(?<line>\d+):(?<column>\d+):$/;
const ORIGIN = / \[(?:plugin )?[\w:-]+\]$/;

/** esbuild's own log, which is also Angular's and Wrangler's. */
export const esbuild: Format = {
  isBuild: true,
  opening: /^[✘X▲] \[(?<severity>ERROR|WARNING)\] (?:(?<code>(?:TS|NG)-?\d+): )?(?<said>.+)/,
  read({ lines, at, groups: { severity, code, said = "" } }) {
    const end = endOfBlock(lines, at);
    const place = firstMatch(lines.slice(at + 1, end), PLACE);
    const thrown = { type: code, message: said.replace(ORIGIN, ""), frames: place ? [toFrame(place)] : [] };
    return toReading(severity === "ERROR" ? "error" : "warning", thrown, end);
  },
};

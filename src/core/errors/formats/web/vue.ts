import { skipLines } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { firstMatch, toReading } from "../reading.ts";
import { SOURCE } from "./browser-console.ts";
import { readStack } from "./browser-frames.ts";

const TRACE = /^(?:\s+(?:at )?<|found in$|---> <|$)/;
const COMPONENT = /(?:at|--->) <(?<name>\w+)/;

/** Vue's warning and its trace of components, of which the first is the one at fault. */
export const vueWarning: Format = {
  keyword: /Vue warn/,
  opening: new RegExp(String.raw`^(?:\[Warning\] )?${SOURCE}\[Vue warn\]: (?<said>.*)`),
  read({ lines, at, groups: { said = "" } }) {
    const traceEnd = skipLines(lines, at + 1, TRACE);
    const name = firstMatch(lines.slice(at, traceEnd), COMPONENT)?.name;
    const message = said.replace(/ at <.*/, "").trim() + (name ? ` (in <${name}>)` : "");
    return toReading("warning", { type: "Vue warn", message }, readStack(lines, traceEnd).end);
  },
};

import { findLine } from "../../log/lines.ts";
import type { Format } from "../format.ts";
import { firstMatch, single } from "../reading.ts";
import { SOURCE } from "./browser-console.ts";
import { readStack } from "./browser-frames.ts";

const TRACE = /^(?:\s+(?:at )?<|found in$|---> <|$)/;
const COMPONENT = /(?:at|--->) <(?<name>\w+)/;

/** Vue's warning and its trace of components, of which the first is the one at fault. */
export const vueWarning: Format = {
  language: "javascript",
  opening: new RegExp(String.raw`^(?:\[Warning\] )?${SOURCE}\[Vue warn\]: (?<said>.*)`),
  read({ lines, at, groups: { said = "" } }) {
    const traceEnd = findLine(lines, at + 1, (line) => !TRACE.test(line));
    const name = firstMatch(lines.slice(at, traceEnd), COMPONENT)?.name;
    const message = said.replace(/ at <.*/, "").trim() + (name ? ` (in <${name}>)` : "");
    return single("warning", { type: "Vue warn", message }, readStack(lines, traceEnd).end);
  },
};

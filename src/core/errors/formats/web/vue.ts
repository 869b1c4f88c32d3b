import { firstMatch, skipLines } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { readStack, SOURCE } from "./browser-console.ts";

const TRACE = /^(?:\s+(?:at )?<|found in$|---> <|$)/;
const COMPONENT = /(?:at|--->) <(?<name>\w+)/;

/** Vue's warning and its trace of components, of which the first is the one at fault. */
export const vueWarning: Format = {
  keyword: /Vue warn/,
  opening: new RegExp(String.raw`^(?:\[Warning\] )?${SOURCE}\[Vue warn\]: (?<text>.*)`),
  read({ lines, at, groups: { text = "" } }) {
    const traceEnd = skipLines(lines, at + 1, TRACE);
    const name = firstMatch(lines.slice(at, traceEnd), COMPONENT)?.name;
    const message = text.replace(/ at <.*/, "").trim() + (name ? ` (in <${name}>)` : "");
    return toReading("warning", { type: "Vue warn", message }, readStack(lines, traceEnd).end);
  },
};

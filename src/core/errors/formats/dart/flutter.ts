import { findLine } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { DART_WORDING, isStackLine, parseFrames, toDartError } from "./vm.ts";

const MAX_BOX_LINES = 400;

const HEADING = /^[═=]{2,}╡? (?:EXCEPTION CAUGHT BY|Exception caught by) /;
const BOTTOM = /^[═=]{20,}$/;
const PREAMBLE = /^The following /;
const SECTION = /^(?:$|The relevant error-causing widget|When the exception was thrown)/;
const WIDGET = /(?<file>file:\/\/\S+\.dart):(?<line>\d+):(?<column>\d+)/;

/** The box in which the framework reports an error that it caught. */
export const flutterBox: Format = {
  opening: HEADING,
  wording: [...DART_WORDING, { name: "assertion's position", pattern: /line \d+ pos \d+/g, becomes: "" }],
  read({ lines, at }) {
    const end = findLine(lines, at + 1, [BOTTOM, HEADING], at + MAX_BOX_LINES);
    const box = lines.slice(at + 1, end).map((line) => line.trim());
    const start = PREAMBLE.test(box[0] ?? "") ? box.findIndex((line) => line.endsWith(":")) + 1 : 0;
    const stop = findLine(box, start, [SECTION, isStackLine]);
    // A layout error has no stack, only the place where the widget was made.
    const widget = WIDGET.exec(box.find((line) => WIDGET.test(line) && !isStackLine(line)) ?? "")?.groups;
    const frames = [...parseFrames(box), ...(widget ? [toFrame(widget)] : [])];
    // The text is wrapped to a width that depends on the device.
    const error = toDartError(box.slice(start, stop).join(" "), frames);
    const description = box.indexOf("The test description was:");
    const testName = description < 0 ? undefined : box[description + 1];
    return toReading(testName ? "test" : "error", error, end, { testName });
  },
};

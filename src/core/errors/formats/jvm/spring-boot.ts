import { findLine, skipBlanks } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";

const MAX_DESCRIPTION_LINES = 30;

/** The report that Spring Boot prints in place of a stack trace. */
export const springBoot: Format = {
  opening: /^APPLICATION FAILED TO START$/,
  wording: [{ name: "where a bean was loaded from", pattern: / defined in (?:file|URL) \[.*/g, becomes: "" }],
  read({ lines, at }) {
    const heading = findLine(lines, at, (line) => line === "Description:", at + 4);
    if (lines[heading] !== "Description:") return undefined;
    const start = skipBlanks(lines, heading + 1);
    const action = findLine(lines, start, (line) => line === "Action:", start + MAX_DESCRIPTION_LINES);
    const end = lines[action] === "Action:" ? action : findLine(lines, start, (line) => line === "");
    const message = lines.slice(start, end).join("\n").trim();
    return toReading("error", { type: "APPLICATION FAILED TO START", message }, end);
  },
};

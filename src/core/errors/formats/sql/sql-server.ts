import { type Format, toReading } from "../format.ts";

/** Up to this severity a message is information. */
const MAX_INFORMATIONAL_LEVEL = 10;

export const sqlServer: Format = {
  opening: /^(?<type>Msg \d+), Level (?<level>\d+), State \d+\b/,
  wording: [
    { name: "duplicate key", pattern: / The duplicate key value is .*/g, becomes: "" },
    { name: "refused value", pattern: /(converting the \w+ value) '.*'/g, becomes: "$1" },
    { name: "generated constraint name", pattern: /__[\dA-F]{8,16}\b/g, becomes: "" },
    { name: "database", pattern: / in database "[^"]*"/g, becomes: "" },
  ],
  read({ lines, at, groups: { type, level } }) {
    const kind = Number(level) > MAX_INFORMATIONAL_LEVEL ? "error" : "warning";
    return toReading(kind, { type, message: lines[at + 1] ?? "" }, at + 2);
  },
};

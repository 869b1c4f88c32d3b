import type { Format } from "../format.ts";
import { readOneLine } from "../reading.ts";

/** What the `warnings` module prints. */
export const pythonWarning: Format = {
  keyword: /\.pyi?:/,
  opening: /^\s*(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.py):(?<line>\d+): (?<type>\w*Warning): (?<message>.*)/,
  read: readOneLine("warning"),
};

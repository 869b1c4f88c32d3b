import { type Format, readOneLine } from "../format.ts";

/** What the `warnings` module prints. */
export const pythonWarning: Format = {
  keyword: /\.pyi?:(?:\d|$)/,
  opening: /^\s*(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.py):(?<line>\d+): (?<type>\w*Warning): (?<message>.*)/,
  read: readOneLine("warning"),
};

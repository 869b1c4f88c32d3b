import type { Format } from "../format.ts";
import { readOneLine } from "../reading.ts";

export const rubyWarning: Format = {
  keyword: /\.rb:/,
  opening: /^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.rb):(?<line>\d+): warning: (?<message>.+)/,
  wording: [],
  read: readOneLine("warning"),
};

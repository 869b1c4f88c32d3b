import { type Format, readOneLine } from "../format.ts";

export const rubyWarning: Format = {
  keyword: /\.rb:/,
  opening: /^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*\.rb):(?<line>\d+): warning: (?<message>.+)/,
  wording: [],
  read: readOneLine("warning"),
};

import { type Format, readOneLine } from "../format.ts";

/** The `unix` report of oxlint and ESLint. */
export const unixLint: Format = {
  keyword: /\[(?:Error|Warning)\//,
  opening:
    /^(?<file>(?:[A-Za-z]:)?[^\s:][^:]*):(?<line>\d+):(?<column>\d+): (?<message>.+) \[(?<severity>Error|Warning)\/(?<type>\S+)\]$/,
  read: readOneLine(),
};

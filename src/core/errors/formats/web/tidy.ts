import { type Format, readOneLine } from "../format.ts";

/** HTML Tidy gives a line but no file, so there is no place to point to. */
export const tidy: Format = {
  language: "html",
  opening: /^line \d+ column \d+ - (?<severity>Error|Warning): (?<message>.+)/,
  read: readOneLine(),
};

import { type Format, readOneLine } from "../format.ts";

export const mysql: Format = {
  isPathAsTyped: true,
  opening:
    /^(?<type>ERROR \d{4})(?: \(\w{5}\))?(?: at line (?<line>\d+)(?: in file: '(?<file>[^']+)')?)?: (?<message>.+)/,
  wording: [
    { name: "pointer to the manual", pattern: /; check the manual .* to use(?= near)/g, becomes: "" },
    { name: "position", pattern: /' at line \d+$/g, becomes: "'" },
    {
      name: "database, which differs by environment",
      pattern: /(Table '|for key '|[( ]`)[\w-]+(?:\.|`\.`)/g,
      becomes: "$1",
    },
    { name: "refused value", pattern: /(Incorrect \w+ value): '.*?'/g, becomes: "$1" },
    { name: "client's host", pattern: /'@'[^']*'/g, becomes: "'" },
  ],
  read: readOneLine(),
};

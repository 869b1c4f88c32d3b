import { type Format, readOneLine } from "../format.ts";

export const kubectl: Format = {
  opening:
    /^(?:Error from server(?: \((?<type>\w+)\))?: |error: (?=error (?:validating|parsing) |the server doesn't have|resource mapping not found|You must be logged in|no context exists)|(?=The connection to the server |Unable to connect to the server: |The \w+ "[^"]+" is invalid))(?<message>.+)/,
  wording: [{ name: "who asked", pattern: /User "[^"]*"/g, becomes: "User" }],
  read: readOneLine(),
};

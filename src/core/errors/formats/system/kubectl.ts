import type { Format } from "../format.ts";

export const kubectl: Format = {
  language: undefined,
  opening:
    /^(?:Error from server(?: \((?<reason>\w+)\))?: |error: (?=error (?:validating|parsing) |the server doesn't have|resource mapping not found|You must be logged in|no context exists)|(?=The connection to the server |Unable to connect to the server: |The \w+ "[^"]+" is invalid))(?<message>.+)/,
  wording: [{ name: "who asked", pattern: /User "[^"]*"/g, becomes: "User" }],
  read: ({ at, groups: { reason, message = "" } }) => ({
    findings: [{ kind: "error", chain: [{ type: reason, message, frames: [] }] }],
    end: at + 1,
  }),
};

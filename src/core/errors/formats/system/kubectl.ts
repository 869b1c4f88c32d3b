import { matchLines, skipLines } from "../../lines.ts";
import { type Format, readOneLine, toFinding } from "../format.ts";

export const kubectl: Format = {
  opening:
    /^(?:Error from server(?: \((?<type>\w+)\))?: |error: (?=error (?:validating|parsing) |the server doesn't have|resource mapping not found|You must be logged in|no context exists)|(?=The connection to the server |Unable to connect to the server: |The \w+ "[^"]+" is invalid))(?<message>.+)/,
  wording: [{ name: "who asked", pattern: /User "[^"]*"/g, becomes: "User" }],
  read: readOneLine(),
};

const ROW = /^(?:\S+ +)?(?<pod>\S+) +\d+\/\d+ +(?<status>\S+) /;
const FAILING = /BackOff|Err|OOMKilled|Evicted|Failed|Invalid|CannotRun/;

/** `kubectl get pods`. It says which pods fail and how, but not why. */
export const podTable: Format = {
  opening: /^(?:NAMESPACE +)?NAME +READY +STATUS +RESTARTS/,
  read({ lines, at }) {
    const end = skipLines(lines, at + 1, ROW);
    const findings = matchLines(lines.slice(at + 1, end), ROW)
      .filter(({ status = "" }) => FAILING.test(status))
      .map(({ pod, status }) => toFinding("symptom", { type: status, message: `pod ${pod}` }));
    return { findings, end };
  },
};

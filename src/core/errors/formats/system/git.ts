import { findLine } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";

const ERROR =
  /pathspec |src refspec |failed to push|Your local changes|The following untracked|could not (?:apply|lock)|cannot (?:lock|pull|rebase)|RPC failed|patch failed|gpg failed|you need to resolve|\w+ is not possible because/
    .source;
/** These only repeat a failure that a line above has described. */
const ECHO = /^(?:failed to push some refs|could not apply|Could not read from remote|early EOF|Exiting because)/;
/** Builds that ask git for a version print these and carry on. */
const OFTEN_HARMLESS = /^(?:not a git repository|No names found|no tag exactly)/i;
const MAX_ECHO_DISTANCE = 6;

export const git: Format = {
  opening: new RegExp(
    String.raw`^(?:fatal: (?!\[)|error: (?=${ERROR})|(?=CONFLICT \()| ?! (?=\[(?:remote )?rejected\]))(?<text>.+)`,
  ),
  wording: [
    { name: "whether it was fetched yet", pattern: /\(fetch first\)/g, becomes: "(non-fast-forward)" },
    {
      name: "where the search stopped",
      pattern: /^not a git repository \(or any .*/gi,
      becomes: "not a git repository",
    },
    { name: "older full stop", pattern: /(known to git)\.$/g, becomes: "$1" },
  ],
  read({ lines, at, floor, groups: { text = "" } }) {
    if (ECHO.test(text) && floor > 0 && at - floor <= MAX_ECHO_DISTANCE) return { findings: [], end: at + 1 };
    const end = findLine(lines, at + 1, (line) => !line.startsWith("\t"));
    const message = [text, ...lines.slice(at + 1, end)].join("\n");
    return toReading(OFTEN_HARMLESS.test(text) ? "symptom" : "error", { message }, end);
  },
};

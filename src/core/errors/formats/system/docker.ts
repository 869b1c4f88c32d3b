import { statedErrors } from "../../fallback/fallback.ts";
import { toFrame } from "../../frame.ts";
import { findLine } from "../../log/lines.ts";
import type { Cursor, Format, Reading } from "../format.ts";
import { single } from "../reading.ts";

const STEP_FAILED = /^(?:executor failed running|process ".*" did not complete|The command '.*' returned a non-zero)/;
const STEP = /^(?: ?> \[.*\] RUN |Step \d+\/\d+ : RUN )/;
const STEP_CLOCK = /^(?:#\d+ )?\d+\.\d+ /;
const PLACE = /^(?<file>\S*(?:Docker|Container)file[\w.-]*):(?<line>\d+)$/i;
const MAX_DISTANCE = 100;

export const dockerDaemon: Format = {
  language: undefined,
  opening:
    /^(?:docker: |ERROR: )?(?:Error response from daemon: |(?=Cannot connect to the Docker daemon|(?:Got )?permission denied while trying to connect to the Docker|error during connect: |invalid reference format|dependency failed to start: |service "[^"]+" (?:depends on|refers to|has neither)|no configuration file provided))(?<said>.+)/,
  wording: [
    {
      name: "container's name",
      pattern: /^.*driver failed programming external connectivity on endpoint \S+ \(\w+\): /g,
      becomes: "",
    },
    {
      name: "runtime's layers",
      pattern: /^.*(?:unable to start|starting) container process(?: caused)?: (?:error during container init: )?/g,
      becomes: "",
    },
    { name: "socket's folder", pattern: /unix:\/\/.*\/(?=[^/]*\.sock)/g, becomes: "" },
    { name: "request", pattern: /: (?:Get|Head|Post) "http:\/\/%2F.*/g, becomes: "" },
    { name: "older full stop", pattern: /(?:: unknown)?\.?$/g, becomes: "" },
  ],
  read: ({ at, groups: { said = "" } }) => single("error", { message: said }, at + 1),
};

/** BuildKit says this once where the step ends, and again in full at the end of the build. */
export const dockerStep: Format = {
  language: undefined,
  opening: /^#\d+ ERROR: /,
  read: ({ lines, at }) =>
    lines.slice(at + 1, at + MAX_DISTANCE).some((line) => dockerBuild.opening.test(line))
      ? { findings: [], end: at + 1 }
      : undefined,
};

/** The last line of a failed build, by BuildKit or the builder before it. */
export const dockerBuild: Format = {
  language: undefined,
  opening:
    /^(?:(?:ERROR: )?(?:failed to build: )?(?:target \S+ )?failed to solve: (?:rpc error: code = \w+ desc = )?|(?=The command '.*' returned a non-zero code|COPY failed: ))(?<said>.+)/,
  wording: [
    {
      name: "cache reference",
      pattern: /^failed to compute cache key: (?:failed to calculate checksum of ref \S+ )?/g,
      becomes: "",
    },
    {
      name: "missing source, which is no path on this machine",
      pattern: /^"\/(.*)":? not found.*/g,
      becomes: "'$1' not found",
    },
  ],
  read(cursor) {
    const {
      lines,
      at,
      floor,
      groups: { said = "" },
    } = cursor;
    const above = lines.slice(Math.max(floor, at - MAX_DISTANCE), at);
    const place = above.map((line) => PLACE.exec(line)?.groups).findLast(Boolean);
    const frames = place ? [toFrame(place)] : [];
    if (!STEP_FAILED.test(said)) return single("error", { message: said, frames }, at + 1);
    return readStepOutput(cursor) ?? single("symptom", { message: said, frames }, at + 1);
  },
};

/** A failed RUN step is explained by what it printed, even where no format knows those words. */
function readStepOutput({ lines, at, floor }: Cursor): Reading | undefined {
  const from = Math.max(0, at - MAX_DISTANCE);
  const step = lines.slice(from, at).findLastIndex((line) => STEP.test(line));
  if (step < 0) return undefined;
  const start = from + step + 1;
  if (floor > start) return { findings: [], end: at + 1 };
  const stop = findLine(lines, start, (line) => line === "------", at);
  const output = lines.slice(start, stop).map((line) => line.replace(STEP_CLOCK, ""));
  const findings = statedErrors(output, "any");
  return findings.length > 0 ? { findings, end: at + 1 } : undefined;
}

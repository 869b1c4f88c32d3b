import { toFrame } from "../../thrown.ts";
import { type Format, readOneLine, toReading } from "../format.ts";

const STEP_FAILED = /^(?:executor failed running|process ".*" did not complete|The command '.*' returned a non-zero)/;
const PLACE = /^(?<file>\S*(?:Docker|Container)file[\w.-]*):(?<line>\d+)$/i;
const MAX_DISTANCE = 100;

export const dockerDaemon: Format = {
  opening:
    /^(?:docker: |ERROR: )?(?:Error response from daemon: |(?=Cannot connect to the Docker daemon|(?:Got )?permission denied while trying to connect to the Docker|error during connect: |invalid reference format|dependency failed to start: |service "[^"]+" (?:depends on|refers to|has neither)|no configuration file provided))(?<message>.+)/,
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
  read: readOneLine(),
};

/** BuildKit says this once where the step ends, and again in full at the end of the build. */
export const dockerStep: Format = {
  opening: /^#\d+ ERROR: /,
  read: ({ lines, at }) =>
    lines.slice(at + 1, at + MAX_DISTANCE).some((line) => dockerBuild.opening.test(line))
      ? { findings: [], end: at + 1 }
      : undefined,
};

/** The last line of a failed build, by BuildKit or the builder before it. */
export const dockerBuild: Format = {
  opening:
    /^(?:(?:ERROR: )?(?:failed to build: )?(?:target \S+ )?failed to solve: (?:rpc error: code = \w+ desc = )?|(?=The command '.*' returned a non-zero code|COPY failed: ))(?<text>.+)/,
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
  read({ lines, at, floor, groups: { text = "" } }) {
    const above = lines.slice(Math.max(floor, at - MAX_DISTANCE), at);
    const place = above.map((line) => PLACE.exec(line)?.groups).findLast(Boolean);
    const frames = place ? [toFrame(place)] : [];
    return toReading(STEP_FAILED.test(text) ? "symptom" : "error", { message: text, frames }, at + 1);
  },
};

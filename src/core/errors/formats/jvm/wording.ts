import type { MessageRule } from "../../signature/message-rules.ts";

/** What varies in the messages of throwables, whichever tool prints them. */
export const THROWABLE_WORDING: readonly MessageRule[] = [
  { name: "no message, as Logback prints it", pattern: /^null$/g, becomes: "" },
  { name: "brackets, which hide a compared status", pattern: /<(\d+)>/g, becomes: " $1" },
  { name: "artifact's version, which counts", pattern: /(?<=[a-z]:[\w.-]{1,80}):(?=\d+\.\d)/g, becomes: "@" },
  { name: "identity hash", pattern: /(?<=[\w;])@[\da-f]{4,8}\b/g, becomes: "" },
  { name: "generated class", pattern: /\$\$(?:Lambda|Enhancer|SpringCGLIB)[\w$/]*|(?<=\$Proxy)\d+/g, becomes: "" },
  { name: "class loaders", pattern: / \(\S+ (?:and \S+ are|is) in (?:unnamed )?module .*/g, becomes: "" },
  { name: "cast, before Java 11", pattern: /^class (\S+ cannot be cast to )class /g, becomes: "$1" },
  { name: "unparsable input", pattern: /(For input string|Invalid UUID string|Unparseable date): .*/g, becomes: "$1" },
  { name: "unparsable date", pattern: /^Text '.*' (could not be parsed)/g, becomes: "Text $1" },
  {
    name: "index, in any version's words",
    pattern:
      /^(?:Index:? -?\d+(?: out of bounds for length|, Size:) \d+|String index out of range: -?\d+|index -?\d+, ?length \d+)$/g,
    becomes: "Index out of bounds",
  },
  { name: "range, before Java 21", pattern: /^begin -?\d+, end -?\d+, length \d+$/g, becomes: "Range out of bounds" },
  { name: "range", pattern: /^Range \[-?\d+, -?\d+\) out of bounds for length \d+$/g, becomes: "Range out of bounds" },
  {
    name: "socket call, which differs by system",
    pattern: /(?<=refused|timed out|in use)(?:: (?:connect|bind|getsockopt|no further information)| \([\w ]+\))$/g,
    becomes: "",
  },
  {
    name: "missing file on Windows",
    pattern: /The system cannot find the (?:file|path) specified/g,
    becomes: "No such file or directory",
  },
  { name: "cause, before Spring 6", pattern: /; nested exception is .*/g, becomes: "" },
  {
    name: "where a download was tried",
    pattern: /^(?:not found|download error): (?:\/|\w:\\|https?:).*/g,
    becomes: "",
  },
];

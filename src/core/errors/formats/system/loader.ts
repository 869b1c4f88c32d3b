import { type Format, readOneLine } from "../format.ts";

const GLIBC =
  /[^:]+: (?=error while loading shared libraries: |symbol lookup error: |[^:]+: version `\w+[\d.]*' not found)/.source;
const DYLD = /dyld(?:\[\d+\])?: (?=Library not loaded|Symbol not found)/.source;
const MUSL = /(?=Error (?:loading shared library|relocating) )/.source;

/** The dynamic loader. The program's name is left out, since the fault lies with the library. */
export const loader: Format = {
  keyword: /rror (?:while loading|loading|relocating)|symbol lookup|version `|dyld/,
  opening: new RegExp(`^(?:${GLIBC}|${DYLD}|${MUSL})(?<message>.+)`),
  wording: [
    { name: "who needed it", pattern: / \((?:required|needed) by .*/g, becomes: "" },
    { name: "folder", pattern: /(?<!\S)[^\s/]*\/\S*\/(?=lib)/g, becomes: "" },
    { name: "program", pattern: /^(symbol lookup error|Error relocating):? [^:]+/g, becomes: "$1" },
    // Plain numbers are masked, and these two say which release is needed.
    {
      name: "library's version",
      pattern: /(\.so|GLIBC(?:XX)?)[._](\d+)(?:\.(\d+))?(?:\.(\d+))?/g,
      becomes: "$1_v$2_v$3_v$4",
    },
  ],
  read: readOneLine(),
};

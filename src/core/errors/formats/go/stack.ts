import { toFrame } from "../../frame.ts";
import type { Frame } from "../../recognition.ts";

const PLACE = /^\s+(?<file>\S.*?\.(?:go|s|c)):(?<line>\d+)(?: \+0x[\da-f]+)?(?: fp=.*)?$/;
const ELIDED = /^\.\.\..* frames elided\.\.\.$/;
const ARGUMENTS = /\([^()]*\)$| in goroutine \d+$/;
const GENERATED = /\[\.\.\.\]|\.(?:func|gowrap|deferwrap)?\d+\b|-range\d+|-fm$/g;

const STANDARD =
  "archive|bufio|bytes|compress|container|context|crypto|database|encoding|errors|flag|fmt|go|hash|html|image|internal|io|iter|log|maps|math|mime|net|os|path|reflect|regexp|runtime|slices|sort|strconv|strings|sync|syscall|testing|text|time|unicode";
// Go can be installed anywhere, and a project may have a folder called `net`, so both must agree.
const STANDARD_FUNCTION = new RegExp(String.raw`^(?:panic$|(?:${STANDARD})(?:/|\.(?!\w+/)))`);
const STANDARD_FILE = new RegExp(String.raw`(?:^|[\\/]src[\\/])(?:${STANDARD})[\\/]`);
const MODULE_OR_GENERATED = /@v\d[^/]*\/|_testmain\.go$|^_cgo_/;

/** The frames from line `at` on, each a call with its place under it. */
export function readStack(lines: readonly string[], at: number): { frames: Frame[]; end: number } {
  const frames: Frame[] = [];
  for (let end = at; ; end += 2) {
    if (ELIDED.test(lines[end] ?? "")) end++;
    const place = PLACE.exec(lines[end + 1] ?? "")?.groups;
    if (!place?.file) return { frames, end };
    const call = lines[end]?.trim() ?? "";
    const name = call
      .replace(/^created by /, "")
      .replace(ARGUMENTS, "")
      .replace(GENERATED, "");
    const isStandard = STANDARD_FUNCTION.test(name) && STANDARD_FILE.test(place.file);
    frames.push(toFrame({ ...place, name }, isStandard || MODULE_OR_GENERATED.test(place.file)));
  }
}

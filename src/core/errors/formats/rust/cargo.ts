import { findLine } from "../../log/lines.ts";
import type { Thrown } from "../../recognition.ts";
import type { Format, Reading } from "../format.ts";
import { linkFailureIn } from "../native/linker.ts";
import { PANIC, PANIC_WORDING, readPanic } from "./panic.ts";
import { toLink } from "./returned-error.ts";

const SUMMARY = /^(?:could not compile `|aborting due to |(?:doc)?test (?:run )?failed|\d+ targets? failed)/;
const CARGO_SAYS =
  /^(?:no matching package|failed to (?:select a version|parse manifest|run custom build)|could not find `Cargo|no (?:such command|\w+ target)|package (?:ID specification )?`|linker `|linking with `|the lock file |rustc [\d.]+ is not supported|process didn't exit)/;
const SEARCHED = /^searched package name: /;
const END_OF_ERROR = /^(?!Caused by:$|note: )\S/;
const MAX_LINES = 400;

/** Cargo's own errors. A build script's panic and the linker's complaint are quoted inside them. */
export const cargo: Format = {
  language: "rust",
  isBuild: true,
  opening: /^error: (?<said>.+)/,
  wording: [...PANIC_WORDING, { name: "checkout or version", pattern: /`([\w-]+) v\d[^`]*`/g, becomes: "`$1`" }],
  read({ lines, at, groups: { said = "" } }) {
    if (SUMMARY.test(said)) return { findings: [], end: at + 1 };
    const hasCauses = lines[at + 1] === "" && lines[at + 2] === "Caused by:";
    if (!hasCauses && !CARGO_SAYS.test(said)) return undefined;
    const end = findLine(lines, at + 1, (line) => END_OF_ERROR.test(line), at + MAX_LINES);
    const body = lines.slice(at + 1, end);

    const panic = body.findIndex((line) => PANIC.test(line));
    if (panic >= 0) return failure(end, readPanic(body, panic).thrown);
    const link = linkFailureIn(body.map((line) => line.replace(/^\s*(?:= note: )?/, "")));
    if (link) return failure(end, link);

    const title = SEARCHED.test(lines[end] ?? "") ? `${said}\n${lines[end]}` : said;
    const causes = body.filter((_, index) => body[index - 1] === "Caused by:").map((line) => toLink(line.trim()));
    return failure(end, toLink(title), causes);
  },
};

function failure(end: number, error: Thrown, causes: readonly Thrown[] = []): Reading {
  return { findings: [{ kind: "error", chain: [error, ...causes] }], end };
}

import { findLine } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";
import { findLinkFailure } from "../native/linker.ts";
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
  isBuild: true,
  opening: /^error: (?<text>.+)/,
  wording: [...PANIC_WORDING, { name: "checkout or version", pattern: /`([\w-]+) v\d[^`]*`/g, becomes: "`$1`" }],
  read({ lines, at, groups: { text = "" } }) {
    if (SUMMARY.test(text)) return { findings: [], end: at + 1 };
    const hasCauses = lines[at + 1] === "" && lines[at + 2] === "Caused by:";
    if (!hasCauses && !CARGO_SAYS.test(text)) return undefined;
    const end = findLine(lines, at + 1, END_OF_ERROR, at + MAX_LINES);
    const body = lines.slice(at + 1, end);

    const panic = body.findIndex((line) => PANIC.test(line));
    if (panic >= 0) return toReading("error", readPanic(body, panic).thrown, end);
    const link = findLinkFailure(body.map((line) => line.replace(/^\s*(?:= note: )?/, "")));
    if (link) return toReading("error", link, end);

    const title = SEARCHED.test(lines[end] ?? "") ? `${text}\n${lines[end]}` : text;
    const causes = body.filter((_, index) => body[index - 1] === "Caused by:").map((line) => toLink(line.trim()));
    return toReading("error", [toLink(title), ...causes], end);
  },
};

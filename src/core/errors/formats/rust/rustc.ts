import { findLine, firstMatch, matchLines, takeUntil } from "../../lines.ts";
import { type Format, toReading, type Wording } from "../format.ts";
import { toRustFrame } from "./panic.ts";

const ARROW = /^\s*(?:-->|:::) (?<file>.+?):(?<line>\d+):(?<column>\d+)$/;
const SOURCE = /^\s*(?<line>\d+) \|(?: [|/])?(?<code>.*)/;
const PRIMARY_LABEL = /^\s+\|[\s|_-]*\^[\^-]* (?<label>[^\s^|-].*)/;
const END_OF_DIAGNOSTIC = /^$|^(?:error|warning)[[:]/;
const MAX_LINES = 200;

const WORDING: Wording = [
  // Labels are reworded more often than titles, so one counts only when the title names nothing.
  { name: "label", pattern: /^((?:[^`]*`[^`]*`)+?[^`:]*): .*/g, becomes: "$1" },
  { name: "advice", pattern: /: help: .*/g, becomes: "" },
  { name: "older kinds of type", pattern: /\b(expected|found) (?:struct|enum|type|reference) `/g, becomes: "$1 `" },
  { name: "closure's place", pattern: /closure@[^}\]]*/g, becomes: "closure" },
];

/** rustc and clippy, and cargo when it points into a manifest. */
export const rustc: Format = {
  isBuild: true,
  opening: /^(?<level>error|warning)(?:\[(?<code>\w+)\])?: (?<title>.+)/,
  wording: WORDING,
  read({ lines, at, groups: { level, code, title = "" } }) {
    const file = ARROW.exec(lines[at + 1] ?? "")?.groups?.file;
    if (!/\.(?:rs|toml)$/.test(file ?? "") && !/^E\d{4}$/.test(code ?? "")) return undefined;
    const end = findLine(lines, at + 1, END_OF_DIAGNOSTIC, at + MAX_LINES);
    const body = lines.slice(at + 1, end);
    const excerpt = takeUntil(body, 0, /^(?:note|help)\b/);
    const label = firstMatch(excerpt, PRIMARY_LABEL)?.label;
    const sources = matchLines(excerpt, SOURCE);
    const frames = matchLines(excerpt, ARROW).map((place) =>
      toRustFrame({ ...place, statement: sources.find(({ line }) => line === place.line)?.code }),
    );
    const message = label && !label.startsWith("help:") ? `${title}: ${label}` : title;
    return toReading(level === "warning" ? "warning" : "error", { type: code, message, frames }, end);
  },
};

/** `--message-format short`. */
export const rustcShort: Format = {
  isBuild: true,
  keyword: /\.rs:/,
  opening:
    /^(?<file>\S+\.rs):(?<line>\d+):(?<column>\d+): (?<level>error|warning)(?:\[(?<code>\w+)\])?: (?<message>.+)/,
  wording: WORDING,
  read: ({ at, groups: { level, code, message = "", ...place } }) =>
    toReading(level === "warning" ? "warning" : "error", { type: code, message, frames: [toRustFrame(place)] }, at + 1),
};

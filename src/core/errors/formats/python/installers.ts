import { matchLines, skipLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const PIP_ECHO = /^ERROR: (?:No matching distribution found|ResolutionImpossible)/;
const REQUIREMENT_LINE = /\(from line (?<line>\d+) of (?<file>.+)\)$/;
const UV_CAUSE = /^ *(?:[╰├]─▶|cause:|Caused by:) /;
const UV_REASON = /^(?: +|(?=[╰├│]))(?!hint:|help:)\S/;
const MAX_UV_LINES = 20;

export const pip: Format = {
  opening:
    /^(?:ERROR: (?=Could not (?:find a version|open requirements|install packages)|Cannot (?:un)?install|Invalid requirement|Package '\S+' requires a different|\S+ is not a (?:supported wheel|valid editable))|error: (?=externally-managed-environment))(?<message>.*)/,
  isPathAsTyped: true,
  wording: [
    { name: "reason, since pip 24", pattern: /^(Invalid requirement: '[^']*'): .*/g, becomes: "$1" },
    { name: "published versions", pattern: / \(from versions: .*/g, becomes: "" },
    { name: "line of a requirements file", pattern: / \((?:from -r |from line |line )[^)]*\)+/g, becomes: "" },
  ],
  read({ lines, at, groups: { message = "" } }) {
    const end = PIP_ECHO.test(lines[at + 1] ?? "") ? at + 2 : at + 1;
    const frames = matchLines(lines.slice(at, at + 3), REQUIREMENT_LINE).map((place) => toFrame(place));
    return toReading("error", { message, frames }, end);
  },
};

/** uv gives a heading and then its reasons, wrapped to the terminal's width. */
export const uv: Format = {
  opening:
    /^ *(?:×|error:) (?<heading>No solution found when resolving.*|Failed to (?:build|download|fetch|parse|prepare|install|spawn)\b.*)/,
  read({ lines, at, groups: { heading = "" } }) {
    const end = skipLines(lines, at + 1, UV_REASON, at + MAX_UV_LINES);
    const reasons = lines.slice(at + 1, end);
    if (!reasons.some((line) => UV_CAUSE.test(line))) return undefined;
    const messageLines = reasons.map((line) => line.replace(UV_CAUSE, "").replace(/^ *│/, "").trim());
    return toReading("error", { message: `${heading.replace(/:$/, "")}: ${messageLines.join(" ")}` }, end);
  },
};

export const poetry: Format = {
  opening:
    /^ *(?<message>(?:Because \S+ (?:\(\S+\) )?depends on |The current project's (?:supported )?Python |pyproject\.toml changed significantly).*)/,
  wording: [{ name: "project", pattern: /^Because \S+ depends/g, becomes: "Because the project depends" }],
  read({ lines, at, groups: { message = "" } }) {
    const end = skipLines(lines, at + 1, /^\s*(?:and|And because|So, because|Thus,|-) /);
    return toReading("error", { message: [message, ...lines.slice(at + 1, end)].join("\n") }, end);
  },
};

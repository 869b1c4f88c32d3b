import { skipLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const SCRIPT = /psql:(?<file>.{1,300}?):(?<line>\d+): /.source;
const SERVER_LOG = /.{0,60}\[\d+\](?: \S+@\S+)? /.source;
const FIELD = new RegExp(
  String.raw`^(?:${SERVER_LOG})?(?:DETAIL|HINT|CONTEXT|QUERY|STATEMENT|LOCATION|[A-Z]+ NAME|LINE \d+): |^\s+\^$|^(?:PL/pgSQL function|SQL statement) `,
);
const ABORTED = /^current transaction is aborted/;

export const postgres: Format = {
  isPathAsTyped: true,
  keyword: /(?:ERROR|FATAL|PANIC|WARNING): /,
  opening: new RegExp(
    String.raw`^(?:${SCRIPT}|${SERVER_LOG})?(?<level>ERROR|FATAL|PANIC|WARNING): {2}(?:[\dA-Z]{5}: )?(?<message>\S.*)`,
  ),
  wording: [
    { name: "position", pattern: / at character \d+$/g, becomes: "" },
    {
      name: "refused value",
      pattern: /^(invalid input (?:syntax|value) for [^:]+|[^:]+ out of range): ".*/g,
      becomes: "$1",
    },
  ],
  read({ lines, at, groups: { level, message = "", file, line } }) {
    // Uvicorn pads its warnings in the same way.
    if (level === "WARNING" && !file) return undefined;
    const end = skipLines(lines, at + 1, FIELD);
    // Every statement after the one that failed is refused in these words.
    const kind = level === "WARNING" || ABORTED.test(message) ? "warning" : "error";
    const frames = file ? [toFrame({ file, line })] : [];
    return toReading(kind, { message, frames }, end);
  },
};

export const psqlClient: Format = {
  isPathAsTyped: true,
  opening: new RegExp(`^(?:${SCRIPT}|psql: )error: (?<message>.+)`),
  wording: [
    { name: "resolved address", pattern: / \([\da-f.:]+\)(?=, port)/g, becomes: "" },
    { name: "server that answered", pattern: /^connection to server .* failed: (?=FATAL)/g, becomes: "" },
  ],
  read({ lines, at, groups: { message = "", file, line } }) {
    // A host with several addresses is tried at each.
    const end = skipLines(lines, at + 1, /^(?:\s|connection to server )/);
    const frames = file ? [toFrame({ file, line })] : [];
    return toReading("error", { message, frames }, end);
  },
};

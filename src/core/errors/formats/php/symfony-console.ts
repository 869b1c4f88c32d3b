import { findLine, skipBlanks, skipLines } from "../../lines.ts";
import type { Thrown } from "../../thrown.ts";
import { type Format, toChainReading } from "../format.ts";
import { PHP_WORDING } from "./engine.ts";
import { CLASS, toPhpFrame } from "./stack.ts";

const HEADING = /^In (?<file>\S+\.php) line (?<line>\d+):$/;
const VERBOSE_TYPE = new RegExp(String.raw`^ {2}\[${CLASS}(?: \(-?\d+\))?\]$`);

/** The box in which Symfony's console, and so Composer and Doctrine, shows an exception and each previous one. */
export const symfonyConsole: Format = {
  opening: HEADING,
  wording: [...PHP_WORDING, { name: "wrapping, which falls anywhere", pattern: / /g, becomes: "" }],
  read({ lines, at }) {
    const links: Thrown[] = [];
    let end = at;
    while (HEADING.test(lines[end] ?? "")) {
      const place = HEADING.exec(lines[end] ?? "")?.groups ?? {};
      const start = skipBlanks(lines, end + 1);
      end = findLine(lines, start, (line) => !line.startsWith("  "));
      // The class is shown only with -v, so it cannot count.
      const messageLines = lines.slice(start, end).filter((line) => !VERBOSE_TYPE.test(line));
      const message = messageLines.map((line) => line.slice(2)).join("");
      links.push({ type: undefined, message, frames: [toPhpFrame(place)] });
      end = skipBlanks(lines, end);
      if (lines[end] === "Exception trace:") end = skipBlanks(lines, skipLines(lines, end + 1, /^ /));
    }
    return toChainReading(links, end);
  },
};

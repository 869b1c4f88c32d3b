import { Failure } from "../../core/failure.ts";
import { costOf } from "../../core/text/lines.ts";
import { shorten } from "../../core/text/printable.ts";
import { readTextFile } from "../files/text-file.ts";
import type { Operation } from "./operation.ts";

const WINDOW_CHARS = 14_000;
const LINE_CHARS = 2_000;

export const readFile: Operation<"read_file"> = async ({ root }, { path: asked, startLine = 1, endLine }) => {
  const { path, lines: all } = await readTextFile(root, asked);
  if (startLine > Math.max(all.length, 1)) {
    throw new Failure("invalid_argument", `startLine is ${startLine}, but ${path} ends at line ${all.length}.`);
  }

  const lines: string[] = [];
  const shortenedLines: number[] = [];
  let left = WINDOW_CHARS;
  for (const whole of all.slice(startLine - 1, endLine)) {
    const line = shorten(whole, LINE_CHARS);
    left -= costOf(line);
    if (left < 0) break;
    if (line !== whole) shortenedLines.push(startLine + lines.length);
    lines.push(line);
  }
  return {
    output: { path, startLine, lines, totalLines: all.length, shortenedLines },
    did: `read ${path}, lines ${startLine} to ${startLine + lines.length - 1}`,
  };
};

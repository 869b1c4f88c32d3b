import { maskPaths } from "./message-paths.ts";
import { MESSAGE_RULES, type MessageRule } from "./message-rules.ts";
import { maskNumbers } from "./numbers.ts";

const MAX_LINES = 10;
const MAX_LENGTH = 600;

/** From here on a message lists who imported what or gives general advice, or has run into a wrapper's output. */
const APPENDIX =
  /^(?:Require stack:|\(Background on this error|For further information visit|g?make(?:\[\d+\])?: |npm (?:error|ERR!) |(?:TRACE|DEBUG|INFO)\b)/;
const DIFF_LEGEND = /^(?:[+-] (?:actual|expected|received)\b.*|[\s^~.,[\]{}]*)$/i;
const DIFF_LINE = /^[+-]/;

/** A message without what varies between runs. `files` are those that its trace names. */
export function normaliseMessage(
  message: string,
  files: readonly string[],
  wording: readonly MessageRule[] = [],
): string {
  let normal = "";
  for (const line of tellingLines(message)) {
    if (line !== "" && normal.length < MAX_LENGTH)
      normal += `${normaliseText(maskPaths(applyRules(line, wording), files))} `;
  }
  return normal.slice(0, MAX_LENGTH).toWellFormed().trim();
}

export function normaliseText(line: string): string {
  const spaced = line.replace(/\s+/g, " ");
  return spaced && maskNumbers(applyRules(spaced, MESSAGE_RULES));
}

function applyRules(line: string, rules: readonly MessageRule[]): string {
  return rules.reduce(
    (text, { pattern, becomes, when }) =>
      when ? text.replace(pattern, (match) => (when(match) ? becomes : match)) : text.replace(pattern, becomes),
    line,
  );
}

function tellingLines(message: string): string[] {
  const [first = "", ...rest] = message.split("\n").map((line) => line.trim());
  const appendix = rest.findIndex((line) => APPENDIX.test(line));
  const details = (appendix < 0 ? rest : rest.slice(0, appendix)).filter((line) => !DIFF_LEGEND.test(line));
  // How much context surrounds a diff depends on the tool's version.
  const changes = details.filter((line) => DIFF_LINE.test(line));
  return [first, ...(changes.length > 0 ? changes : details)].slice(0, MAX_LINES);
}

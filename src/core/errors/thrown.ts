import type { Thrown } from "./recognition.ts";

const TYPE = /(?<type>(?:[A-Za-z_][\w$]{0,60}\.){0,10}(?:[A-Z][\w$]{0,80})?(?:Error|Exception|Warning|Rejection))/
  .source;
const CODE = /(?: \[[\w .-]{1,60}\])?/.source;

/** `TypeError: …` or `Error [ERR_X]: …`, perhaps after a logger's words. */
const TYPED_LINE = new RegExp(String.raw`(?:^|[\s[])${TYPE}${CODE}(?::(?: |$)(?<message>.*)|$)`);
const PROSE_BEFORE_BARE_TYPE = /^\s*(?!Uncaught)\S+ /;

export function namesErrorType(line: string): boolean {
  const groups = TYPED_LINE.exec(line)?.groups;
  return groups !== undefined && (groups.message !== undefined || !PROSE_BEFORE_BARE_TYPE.test(line));
}

/** An error from its first line, leaving out whatever a logger wrote before the type. */
export function toThrown(line: string): Thrown {
  const groups = namesErrorType(line) ? TYPED_LINE.exec(line)?.groups : undefined;
  return { type: groups?.type, message: groups ? (groups.message ?? "") : line.trim(), frames: [] };
}

import type { Language } from "../../../core/errors/language.ts";
import { recognise } from "../../../core/errors/recognise.ts";
import { printable } from "../../../core/text/printable.ts";
import type { Test, Thrown } from "../debuggee.ts";

/** The failure that the answer is about, when a run has several. */
export interface PrimaryFailure {
  test?: Test | undefined;
  /** As the test's runner gave it, or else as it was printed. */
  error?: Pick<Thrown, "type" | "message"> | undefined;
  language?: Language | undefined;
}

/** The error with `signature`, which the caller asked about, or else the output's primary error. */
export function findPrimaryFailure(printed: string, failed: Test[], signature: string | undefined): PrimaryFailure {
  const { errors, hasError } = recognise(printed);
  const error = errors.find((each) => each.signature === signature) ?? errors[0];
  const { type = "", message, testName = "", language } = error;
  const named = failed.filter(({ name }) => isSameTestName(name, testName));
  const candidates = named.length > 0 ? named : failed;
  const test = candidates.find(({ failure }) => failure && compareErrors(failure, error) > 0) ?? candidates[0];
  return { test, error: test ? test.failure : hasError ? { type, message } : undefined, language };
}

/** 2 when two errors begin with the same line, and 1 when one quotes the other, as when a message is added to. */
export function compareErrors(
  a: { type: string | undefined; message: string },
  b: { type: string | undefined; message: string },
): number {
  const [ours, theirs] = [readFirstLine(a.message), readFirstLine(b.message)];
  if (ours === theirs) return ours || a.type === b.type ? 2 : 0;
  const quotes = (text: string, line: string): boolean => line.length > 3 && printable(text).includes(line);
  return Number(quotes(a.message, theirs) || quotes(b.message, ours));
}

function readFirstLine(message: string): string {
  return printable(message).trim().split("\n")[0]?.trim() ?? "";
}

/** Runners join a test's suites in different ways, and some print only the last of them. */
function isSameTestName(a: string, b: string): boolean {
  const [ours = "", theirs = ""] = [a, b].map((name) => ` ${name.match(/[\p{L}\p{N}_]+/gu)?.join(" ") ?? ""}`);
  return ours.endsWith(theirs) || theirs.endsWith(ours);
}

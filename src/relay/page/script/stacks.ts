import { OWN_PATH } from "../wire.ts";
import { cut } from "./cut.ts";
import { read, readText } from "./read.ts";

/** Leaves room for the frames after it. */
const MESSAGE_CHARS = 2_000;
const MAX_CAUSES = 3;
const FRAME = /^\s+at |^[^@]*@.*:\d+$|^\S+:\d+:\d+$/;

const NativeError = Error;

/** Also one from another frame, which has another `Error`. */
export function isError(value: unknown): value is Error {
  if (typeof value !== "object" || value === null) return false;
  return value instanceof NativeError || (readText(value, "stack") !== "" && readText(value, "message") !== "");
}

/** Its name and message, its frames as this browser writes them, and its causes. `place` stands in for missing frames. */
export function describeError(error: object, place = "", causes = MAX_CAUSES): string {
  const message = readText(error, "message");
  const heading = [readText(error, "name") || "Error", cut(message, MESSAGE_CHARS)].filter(Boolean).join(": ");
  const stack = readText(error, "stack");
  // Only V8 starts a stack with the message, which may itself have lines like frames.
  const isQuoted = message.includes("\n") && stack.includes(message);
  const frames = extractFrames(isQuoted ? stack.slice(stack.indexOf(message) + message.length) : stack) || place;
  const cause = read(error, "cause");
  const caused =
    causes > 0 && cause !== error && isError(cause) && `Caused by: ${describeError(cause, "", causes - 1)}`;
  return [heading, frames, caused].filter(Boolean).join("\n");
}

/** Captures the current stack. The frames are formatted only if the returned function is called. */
export function captureStack(): () => string {
  const marker = new NativeError();
  return () => extractFrames(readText(marker, "stack"));
}

function extractFrames(stack: string): string {
  const lines = stack.split("\n").filter((line) => line.length < MESSAGE_CHARS && FRAME.test(line));
  return lines.filter((line) => !line.includes(OWN_PATH)).join("\n");
}

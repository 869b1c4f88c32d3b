import { Failure } from "./failure.ts";

/** One JSON line for operators. Fields hold ids, codes and figures, never a user's text. */
export function log(event: string, fields: Record<string, string | number | undefined>): void {
  console.log(JSON.stringify({ event, time: new Date().toISOString(), ...fields }));
}

/** A defect's message can quote its input, so only its type and frames are logged. */
export function logDefect(where: string, error: unknown, request?: string): void {
  const stack = error instanceof Error ? extractFrames(error) : undefined;
  log("defect", { request, where, type: errorType(error), stack });
}

/** A failure's message is our own. Any other could quote its input. */
export function describeForLog(error: unknown): string {
  return error instanceof Failure ? error.message : errorType(error);
}

function errorType(error: unknown): string {
  return error instanceof Error ? error.name : typeof error;
}

/** A stack starts with the message, and what that quotes is often a trace with frames of its own. */
function extractFrames({ stack, message }: Error): string | undefined {
  const frames = stack?.match(/^ {4}at .+:\d+:\d+\)?$/gm);
  return frames?.filter((frame) => !message.includes(frame)).join("\n");
}

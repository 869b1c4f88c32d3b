import { writeSync } from "node:fs";
import { withDeadline } from "../../core/deadline.ts";
import { getErrorMessage } from "../../core/failure.ts";
import { printable } from "../../core/text/printable.ts";
import { buildContext } from "../hook/context.ts";
import { parseEvent, readPayload } from "../hook/event.ts";
import { respond } from "../hook/respond.ts";

const TOTAL_MS = 8_000;
/** How far a call got. A call that ran more code replaces the code cache of one that ran less. */
const DEPTH = { triage: 0, lookup: 1, answer: 2 };
const [STDOUT, STDERR] = [1, 2];

/** Never throws. Returns the `DEPTH` that it reached, and the caller then exits with 0. */
export async function hook({ verbose = false }: { verbose?: boolean }): Promise<number> {
  let depth = DEPTH.triage;
  const report = (what: string): void => {
    if (verbose) writeLine(STDERR, `dejabug hook: ${printable(what)}`);
  };
  process.on("uncaughtException", (error) => report(getErrorMessage(error)));

  const messages: string[] = [];
  let hookSpecificOutput: object | undefined;
  const answer = async (json: string): Promise<string> => {
    const event = parseEvent(json);
    const known = await respond(event, (lines) => messages.push(...lines));
    depth = DEPTH.lookup;
    const additionalContext = buildContext(known);
    if (!additionalContext) return `The memory of ${known.project} has no fix for this error.`;
    hookSpecificOutput = { hookEventName: event.name, additionalContext };
    depth = DEPTH.answer;
    return `Answered from the memory of ${known.project}.`;
  };
  const answering = readPayload().then(({ json, extraMs }) =>
    withDeadline(answer(json), TOTAL_MS + extraMs - process.uptime() * 1_000, "The time ran out."),
  );
  const done = await answering.catch(getErrorMessage);
  // Claude Code shows this to the user, and the context to the model.
  const systemMessage = messages.length > 0 ? `Dejabug: ${printable(messages.join("\n"))}` : undefined;
  if (systemMessage || hookSpecificOutput) writeLine(STDOUT, JSON.stringify({ systemMessage, hookSpecificOutput }));
  report([...messages, done].join("\n"));
  return depth;
}

/** Writes directly to the descriptor, since setting up `process.stdout` takes longer than the lookup. */
function writeLine(descriptor: number, line: string): void {
  const bytes = Buffer.from(`${line}\n`);
  try {
    for (let done = 0; done < bytes.length; ) done += writeSync(descriptor, bytes, done);
  } catch {
    // The reader has gone.
  }
}

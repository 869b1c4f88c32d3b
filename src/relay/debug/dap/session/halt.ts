import { Failure } from "../../../../core/failure.ts";
import type { Halt, Motion } from "../../debuggee.ts";
import type { Values } from "../adapter.ts";
import { type Call, isOwn } from "./stack.ts";

export type Cause = Pick<Halt, "reason" | "breakpoints" | "thrown">;

export function haltAt(
  thread: string,
  cause: Cause,
  stack: Call[],
  values: Values,
  proceed: (motion: Motion) => Promise<void>,
): Halt {
  const calls = stack.filter(isOwn);
  let hasProceeded = false;

  function requireStanding(): void {
    if (hasProceeded) throw new Failure("invalid_argument", "The program has moved on from that pause.");
  }

  function callAt(frame: number): Call {
    requireStanding();
    const call = calls[frame];
    if (call) return call;
    throw new Failure("not_found", `There is no frame ${frame}: the stack has ${calls.length} in the project's code.`);
  }

  return {
    ...cause,
    thread,
    frames: calls.map(({ name, path, line }) => ({ name, path, line })),
    locals: async (frame, mentioned) => values.locals(callAt(frame), mentioned),
    lookUp: async (frame, path) => values.lookUp(callAt(frame), path),
    evaluate: async (frame, expression) => values.evaluate(callAt(frame), expression),
    async proceed(motion) {
      requireStanding();
      hasProceeded = true;
      await proceed(motion);
    },
  };
}

import * as z from "zod";
import { Value, Variable } from "../../../../core/debug/value.ts";
import { Failure } from "../../../../core/failure.ts";
import type { FrameReader } from "../adapter.ts";
import type { StackFrame } from "../session/stack.ts";

const Refused = z.object({ code: z.enum(["not_found", "invalid_argument"]), message: z.string() });

/**
 * Reads values from inside the debugger, in one round trip: `send` carries a question to `answer` in questions.py.
 * The protocol's own `variables` would walk the whole of a container in gdb, and run getters and `__repr__` in debugpy.
 */
export function createScriptedReader(send: (call: StackFrame, question: object) => Promise<unknown>): FrameReader {
  async function ask<T>(call: StackFrame, question: object, result: z.ZodType<T>): Promise<T> {
    const answer = await send(call, question);
    const refused = Refused.safeParse(answer).data;
    if (refused) throw new Failure(refused.code, refused.message);
    const answered = z.object({ result }).safeParse(answer).data;
    if (!answered) throw new Failure("unavailable", "The debugger could not read that frame.");
    return answered.result;
  }

  return {
    locals: (call, mentioned) => ask(call, { mentioned: [...mentioned] }, z.array(Variable)),
    lookUp: (call, path) => ask(call, { path }, Value),
    evaluate: (call, expression) => ask(call, { expression }, Value),
    testCondition: (call, condition) => ask(call, { condition }, z.boolean()),
  };
}

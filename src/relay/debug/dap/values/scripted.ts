import * as z from "zod";
import { CAPTURE, Value, Variable } from "../../../../core/debug/value.ts";
import { Failure } from "../../../../core/failure.ts";
import type { Values } from "../adapter.ts";
import type { Call } from "../session/stack.ts";

/**
 * Python that answers `scriptedValues` from inside the debugger, in one round trip. The protocol's own
 * `variables` would walk the whole of a container in gdb, and run getters and `__repr__` in debugpy.
 *
 * A language adds `describe(value)`, which gives (kind, text, members, count): `members` is a lazy iterator
 * of (name, value) or None, and `count` is the whole length where that is known. Its `scope` has the methods used here.
 */
export const CAPTURING = `
import itertools, json

LIMITS = json.loads('${JSON.stringify(CAPTURE)}')
SEARCHED_MEMBERS = 100000

class Missing(Exception):
    pass

def capture(value, depth=0):
    try:
        kind, text, members, count = describe(value)
        captured = {"kind": kind, "text": text[:LIMITS["chars"]]}
        shown = len(captured["text"])
        if members is not None:
            if depth >= LIMITS["depth"]:
                return captured
            limit = LIMITS["innerMembers" if depth else "members"]
            taken = list(itertools.islice(members, limit + 1))
            captured["members"] = [{"name": name, "value": capture(each, depth + 1)} for name, each in taken[:limit]]
            shown, count = len(captured["members"]), count or len(taken)
        if count and count > shown:
            captured["omitted"] = count - shown
        return captured
    except Exception as error:
        return {"kind": "plain", "text": "<unreadable: %s>" % str(error)[:80]}

def member(members, wanted, owner):
    names = []
    for name, value in itertools.islice(members or (), SEARCHED_MEMBERS):
        if name == wanted:
            return value
        names.append(name)
    raise Missing("%s has no %s. It has: %s." % (owner, wanted, ", ".join(names[:LIMITS["members"]]) or "nothing"))

def result_of(scope, question):
    if "mentioned" in question:
        variables = itertools.islice(scope.variables(question["mentioned"]), LIMITS["locals"])
        return [{"name": name, "value": capture(value)} for name, value in variables]
    if "path" in question:
        path = question["path"]
        value = member(scope.variables(path[:1]), path[0], "The frame")
        for index in range(1, len(path)):
            value = member(describe(value)[2], path[index], ".".join(path[:index]))
        return capture(value)
    if "condition" in question:
        return bool(scope.evaluate(question["condition"]))
    return capture(scope.evaluate(question["expression"]))

def answer(scope, question):
    try:
        return {"result": result_of(scope, question)}
    except Missing as error:
        return {"code": "not_found", "message": str(error)}
    except BaseException as error:
        return {"code": "invalid_argument", "message": scope.explain(error)[:LIMITS["chars"]]}
`;

const Refused = z.object({ code: z.enum(["not_found", "invalid_argument"]), message: z.string() });

/** `send` carries a question to `answer` above, as data, and brings back what it returns. */
export function scriptedValues(send: (call: Call, question: object) => Promise<unknown>): Values {
  async function ask<T>(call: Call, question: object, result: z.ZodType<T>): Promise<T> {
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
    holds: (call, condition) => ask(call, { condition }, z.boolean()),
  };
}

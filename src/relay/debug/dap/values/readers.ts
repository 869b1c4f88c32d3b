import * as z from "zod";
import { CAPTURE, Value, Variable } from "../../../../core/debug/value.ts";
import { Failure } from "../../../../core/failure.ts";
import type { FrameReader } from "../adapter.ts";
import { type Connection, type Entry, Evaluated, isRefusal, Scopes } from "../protocol.ts";
import type { StackFrame } from "../session/stack.ts";

const SEARCHED_MEMBERS = 2_000;

/** How one adapter writes its language's values. */
export interface Notation {
  /** The value without its members, which `members` then fetches. */
  describe(entry: Entry, call: StackFrame): Promise<Value>;
  /** At most `count` real members from `start`, under their plain names. */
  members(entry: Entry, start: number, count: number): Promise<Entry[]>;
  /** The names that an outer scope has, where the adapter leaves that scope out. */
  outerNames?(call: StackFrame): Promise<string[]>;
  /** The number of items in a list or a map. */
  length(entry: Entry): number | undefined;
  /** An expression whose value is written `true` or `false`. */
  asBoolean(condition: string): string;
}

const ESCAPE = /\\(?:u([\da-f]{4})|U([\da-f]{8})|x([\da-f]{2})|(.))/gis;
const LETTERS: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", 0: "\0" };

/** Reads values with the protocol's standard `scopes`, `variables` and `evaluate` requests. */
export function createProtocolReader(connection: Connection, notation: Notation): FrameReader {
  async function capture(entry: Entry, call: StackFrame, depth = 0): Promise<Value> {
    const value = await notation.describe(entry, call);
    if (value.kind === "plain" || value.kind === "string" || depth >= CAPTURE.depth) return value;
    const limit = depth === 0 ? CAPTURE.members : CAPTURE.innerMembers;
    const entries = await notation.members(entry, 0, limit + 1).catch((error: unknown) => {
      if (isRefusal(error)) return undefined;
      throw error;
    });
    if (!entries) return value;
    const members = await captureAll(entries.slice(0, limit), call, depth + 1);
    const omitted = (notation.length(entry) ?? entries.length) - members.length;
    return omitted > 0 ? { ...value, members, omitted } : { ...value, members };
  }

  function captureAll(entries: Entry[], call: StackFrame, depth: number): Promise<Variable[]> {
    return Promise.all(entries.map(async (entry) => ({ name: entry.name, value: await capture(entry, call, depth) })));
  }

  async function listVariables(call: StackFrame, mentioned: ReadonlySet<string>): Promise<Entry[]> {
    const { scopes } = await connection.ask("scopes", { frameId: call.id }, Scopes);
    const found: Entry[] = [];
    const isWanted = (name: string): boolean => mentioned.has(name) && !found.some((inner) => inner.name === name);
    for (const { name, variablesReference } of scopes) {
      const isOuter = name.startsWith("Globals");
      if (name.startsWith("Registers") || (isOuter && mentioned.size === 0)) continue;
      const entries = await notation.members({ name, value: "", type: "", variablesReference }, 0, SEARCHED_MEMBERS);
      found.push(...(isOuter ? entries.filter((entry) => isWanted(entry.name)) : entries));
    }
    const outerNames = mentioned.size > 0 ? ((await notation.outerNames?.(call)) ?? []) : [];
    // A test's package shares its folder with the package that it tests, and cannot see that one's variables.
    const outer = await Promise.all(outerNames.filter(isWanted).map((name) => evaluate(call, name).catch(() => [])));
    return [...found, ...outer.flat()];
  }

  async function findMember(entry: Entry, name: string, owner: string): Promise<Entry> {
    const index = /^\d+$/.test(name) ? Number(name) : Number.POSITIVE_INFINITY;
    const [element] = index < (notation.length(entry) ?? 0) ? await notation.members(entry, index, 1) : [];
    if (element?.name === name) return element;
    return requireEntry(await notation.members(entry, 0, SEARCHED_MEMBERS), name, owner);
  }

  async function evaluate(call: StackFrame, expression: string): Promise<Entry> {
    const request = { expression, frameId: call.id, context: "watch" };
    const { result, ...rest } = await connection.ask("evaluate", request, Evaluated);
    return { ...rest, name: expression, value: result, evaluateName: expression };
  }

  return {
    locals: async (call, mentioned) =>
      captureAll((await listVariables(call, mentioned)).slice(0, CAPTURE.locals), call, 0),
    async lookUp(call, [first = "", ...rest]) {
      let entry = requireEntry(await listVariables(call, new Set([first])), first, "The frame");
      for (const [index, name] of rest.entries()) {
        entry = await findMember(entry, name, [first, ...rest.slice(0, index)].join("."));
      }
      return capture(entry, call);
    },
    evaluate: async (call, expression) => capture(await evaluate(call, expression), call),
    async testCondition(call, condition) {
      const { value } = await evaluate(call, notation.asBoolean(condition));
      if (value === "true" || value === "false") return value === "true";
      throw new Failure("invalid_argument", "The condition is neither true nor false.");
    },
  };
}

function requireEntry(entries: Entry[], wanted: string, owner: string): Entry {
  const entry = entries.find(({ name }) => name === wanted);
  if (entry) return entry;
  const names = entries.slice(0, CAPTURE.members).map(({ name }) => name);
  throw new Failure("not_found", `${owner} has no ${wanted}. It has: ${names.join(", ") || "nothing"}.`);
}

/** The content of a string that a debugger has written with C's or Go's escapes, given without its quotes. */
export function unescapeString(text: string): string {
  return text.replace(ESCAPE, (whole, short?: string, long?: string, byte?: string, letter?: string) => {
    if (letter !== undefined) return LETTERS[letter] ?? letter;
    const code = Number.parseInt(short ?? long ?? byte ?? "", 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : whole;
  });
}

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

import { posix } from "node:path";
import { CAPTURE, plain, type Value } from "../../../../core/debug/value.ts";
import type { Connection } from "../protocol/connection.ts";
import { Entries, type Entry, Evaluated, Scopes } from "../protocol/messages.ts";
import type { StackFrame } from "../session/stack.ts";
import type { Notation } from "../values/listed.ts";
import { unescapeString } from "../values/listed.ts";

/** A string, perhaps in an interface or behind a pointer, and how much delve left out. */
const STRING = /^(?:[\w./ {}]+\(string\) |\*)?"((?:[^"\\]|\\.)*?)(?:\.\.\.\+(\d+) more)?"$/s;
const LIST_TYPE = /^\*?\[\d*\]/;
const NIL = /^(?:nil(?: <.*>)?|[^"{,]* nil|.* len: 0, cap: 0, nil)$/;
const PSEUDO = /^(?:len\(\)|string\(\)|~[rb]\d+|\.\w+)$/;
/** What delve loads of a list or a map unless it is asked for a range. */
const LOADED_MEMBERS = 64;

export function createGoNotation(connection: Connection): Notation {
  async function list(entry: Entry, range: object = {}): Promise<Entry[]> {
    const { variablesReference } = entry;
    if (variablesReference === 0) return [];
    return (await connection.ask("variables", { variablesReference, ...range }, Entries)).variables;
  }

  const notation: Notation = {
    async describe(entry, call) {
      const text = parseGoString(entry.value);
      if (text?.omitted && entry.evaluateName) {
        // Only in this context does delve load more than the start of a string.
        const request = { expression: entry.evaluateName, frameId: call.id, context: "clipboard" };
        const longer = await connection.ask("evaluate", request, Evaluated).catch(() => undefined);
        return (longer && parseGoString(longer.result)) ?? text;
      }
      if (text) return text;
      if (NIL.test(entry.value)) return plain("nil");
      const { value } = entry;
      // A map's member has the type of its key in front.
      const type = entry.type.replace(/^[\w./]+: /, "");
      const isScalar = entry.variablesReference === 0 || /^[\w./ {}]+\([\w.]+\) (?:[-\d]|true|false)/.test(value);
      if (type === "time.Time") return plain(/\((.*?)\)/.exec(value)?.[1] ?? value);
      if (isScalar && !/^(?:\[\d*\]|map\[)/.test(type))
        return plain(value.replace(/^interface \{\}\(\w+\) | = 0x[\da-f]+$/g, ""));
      const dynamicType = /^[\w./ {}]+\((.+?)\) /.exec(value)?.[1] ?? type;
      return { kind: LIST_TYPE.test(dynamicType) || /^\S+ len: \d/.test(value) ? "list" : "record", text: dynamicType };
    },

    async members(entry, start, count) {
      const length = entry.indexedVariables ?? 0;
      const isRange = length > 0 && (start > 0 || (count > LOADED_MEMBERS && length > LOADED_MEMBERS));
      const entries = await list(entry, isRange ? { filter: "indexed", start, count } : {});
      const [only] = entries;
      // A pointer's one member is what it points to, and an interface's is what it holds.
      const isWrapper = only?.name === "" || (only?.name === "data" && /^[\w./ {}]+\(.+?\) /.test(entry.value));
      if (only && isWrapper && entries.length === 1) return notation.members(only, start, count);
      return entries
        .filter(({ name }) => !PSEUDO.test(name))
        .slice(0, count)
        .map((member) => ({ ...member, name: cleanMemberName(member.name) }));
    },

    length: ({ indexedVariables, value }) =>
      indexedVariables || Number(/^[^"{]*? len: (\d+)/.exec(value)?.[1]) || undefined,
    outerNames: createPackageVariableLister(connection),
    asBoolean: (condition) => condition,
  };
  return notation;
}

function parseGoString(written: string): Value | undefined {
  const [, content, more = "0"] = STRING.exec(written) ?? [];
  if (content === undefined) return undefined;
  const text = unescapeString(content);
  const omitted = Number(more) + Math.max(0, text.length - CAPTURE.chars);
  return { kind: "string", text: text.slice(0, CAPTURE.chars), ...(omitted > 0 && { omitted }) };
}

function cleanMemberName(name: string): string {
  return /^\[(\d+)\]$/.exec(name)?.[1] ?? parseGoString(name)?.text ?? name;
}

/** Listing a package's variables takes delve longer than all the rest of a step, so it is done once for their names. */
function createPackageVariableLister(connection: Connection): (call: StackFrame) => Promise<string[]> {
  const byFolder = new Map<string, string[]>();
  const show = (isShown: boolean): Promise<void> =>
    connection.tell("evaluate", { expression: `dlv config showGlobalVariables ${isShown}`, context: "repl" });

  async function list(frameId: number): Promise<string[]> {
    await show(true);
    const { scopes } = await connection.ask("scopes", { frameId }, Scopes).finally(() => show(false));
    const variablesReference = scopes.find(({ name }) => name.startsWith("Globals"))?.variablesReference;
    if (!variablesReference) return [];
    return (await connection.ask("variables", { variablesReference }, Entries)).variables.map(({ name }) => name);
  }

  let turn = Promise.resolve<string[]>([]);
  return ({ id, path = "" }) => {
    const folder = posix.dirname(path);
    // One at a time, since the setting is global.
    turn = turn
      .then(async () => {
        const names = byFolder.get(folder) ?? (await list(id));
        byFolder.set(folder, names);
        return names;
      })
      .catch(() => []);
    return turn;
  };
}

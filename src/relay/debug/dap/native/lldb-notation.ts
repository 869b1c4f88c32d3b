import { plain, stringValue } from "../../../../core/debug/value.ts";
import type { Connection } from "../protocol/connection.ts";
import { Entries } from "../protocol/messages.ts";
import type { Notation } from "../values/listed.ts";
import { unescaped } from "../values/unescaped.ts";

const STRING = /^(?:0x[\da-f]+ )?"(.*)"(?:\.\.\.)?$/s;
const SIZE = /\bsize=(\d+)/;

export function lldbNotation(connection: Connection): Notation {
  return {
    async describe({ value, type, variablesReference, indexedVariables }) {
      const content = STRING.exec(value)?.[1];
      if (content !== undefined) {
        const text = unescaped(content);
        return stringValue(type.endsWith("]") ? (text.split("\0")[0] ?? "") : text);
      }
      if (/^(?:0x0+|nullptr|<null>)$/.test(value) && type.endsWith("*")) return plain("NULL");
      if (variablesReference === 0) return plain(value);
      const isList = indexedVariables !== undefined || type.endsWith("]") || SIZE.test(value);
      return { kind: isList ? "list" : "record", text: type.replace(/<.*>/, "") };
    },

    async members({ variablesReference }, start, count) {
      if (variablesReference === 0) return [];
      const { variables } = await connection.ask("variables", { variablesReference, start, count }, Entries);
      return variables
        .filter(({ name }) => !/^(?:\[raw\]|<error>|\(Return Value\)|__\D.*)$/.test(name))
        .map((entry) => ({ ...entry, name: entry.name.replace(/^\[(\d+)\]$/, "$1").replace(/^::| @ .*$/g, "") }));
    },

    length: ({ indexedVariables, value }) => indexedVariables ?? (Number(SIZE.exec(value)?.[1]) || undefined),
    asBoolean: (condition) => `(bool)(${condition})`,
  };
}

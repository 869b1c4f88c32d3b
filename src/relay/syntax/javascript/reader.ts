import * as z from "zod";
import { messageOf } from "../../../core/failure.ts";
import type { Code, Parsed, SyntaxReader } from "../reader.ts";
import { modulesOf } from "./modules.ts";
import { namesOf } from "./names.ts";
import { correctImport, resolveImport, specifierOf } from "./resolve.ts";
import { parseSource } from "./tree.ts";

const Located = z.object({ loc: z.object({ line: z.number() }) });

export const javascript: SyntaxReader = {
  parse: async (files) => files.map(parseOne),
  resolve: resolveImport,
  correct: correctImport,
  specifierOf,
};

function parseOne(code: Code): Parsed {
  try {
    const file = parseSource(code.path, code.text);
    return { ...namesOf(file, code), ...modulesOf(file, code.path) };
  } catch (error) {
    const line = Located.safeParse(error).data?.loc.line ?? 1;
    return { problem: messageOf(error).replace(/\.? \(\d+:\d+\)$/, ""), line };
  }
}

import { type ParserPlugin, parse } from "@babel/parser";
import type { File } from "@babel/types";
import * as z from "zod";
import { messageOf } from "../../../core/failure.ts";
import type { Code, Parsed, SyntaxReader } from "../reader.ts";
import { modulesOf } from "./modules.ts";
import { namesOf } from "./names.ts";
import { correctImport, resolveImport, specifierOf } from "./resolve.ts";

const Located = z.object({ loc: z.object({ line: z.number() }) });

export const javascript: SyntaxReader = {
  parse: async (files) => files.map(parseOne),
  resolve: resolveImport,
  correct: correctImport,
  specifierOf,
};

function parseOne(code: Code): Parsed {
  try {
    const file = treeOf(code);
    return { ...namesOf(file, code), ...modulesOf(file, code.path) };
  } catch (error) {
    const line = Located.safeParse(error).data?.loc.line ?? 1;
    return { problem: messageOf(error).replace(/\.? \(\d+:\d+\)$/, ""), line };
  }
}

export function treeOf({ path, text }: Code): File {
  const plugins: ParserPlugin[] = ["decorators-legacy", "deprecatedImportAssert", "explicitResourceManagement"];
  if (/\.[cm]?tsx?$/i.test(path)) plugins.push(["typescript", { dts: /\.d\.[cm]?ts$/i.test(path) }]);
  else if (text.includes("@flow")) plugins.push("flow");
  // In a .ts file `<T>value` is a cast.
  if (/\.(?:jsx?|tsx)$/i.test(path)) plugins.push("jsx");
  const sourceType = /\.m[jt]s$/i.test(path) ? "module" : "unambiguous";
  return parse(text, { plugins, sourceType, allowReturnOutsideFunction: true, attachComment: false });
}

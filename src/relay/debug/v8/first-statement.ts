import { type AnyNode, type Program, parse } from "acorn";
import { simple } from "acorn-walk";
import type { Position } from "./protocol.ts";

/**
 * Where the statements that run as a script loads begin, in order. After its own come those of its outermost
 * function, since a bundler or a test runner wraps everything in one.
 */
export function openingStatements(source: string): Position[] {
  const program = parseScript(source);
  if (!program) return [{ lineNumber: 0, columnNumber: 0 }];
  let wrapper: AnyNode | undefined;
  // A walk reaches an outer function after those within it.
  simple(program, { Function: (node) => (wrapper = node.body) });
  return [...program.body, ...(wrapper ? [wrapper] : [])].flatMap(startsOf);
}

export function parseScript(source: string): Program | undefined {
  for (const sourceType of ["module", "script"] as const) {
    try {
      return parse(source, { ecmaVersion: "latest", sourceType, allowReturnOutsideFunction: true, locations: true });
    } catch {
      // CommonJS need not be strict, so it may still parse as a script.
    }
  }
  return undefined;
}

function startsOf(node: AnyNode): Position[] {
  if (node.type === "BlockStatement") return node.body.flatMap(startsOf);
  if (node.type === "ExportNamedDeclaration") return node.declaration ? startsOf(node.declaration) : [];
  if (node.type === "ExportDefaultDeclaration") return startsOf(node.declaration);
  const isDirective = node.type === "ExpressionStatement" && node.directive !== undefined;
  const isInert = /^(?:(?:Function|Class|Import|ExportAll)Declaration|EmptyStatement)$/.test(node.type);
  const isBare = node.type === "VariableDeclaration" && node.declarations.every(({ init }) => !init);
  return isDirective || isInert || isBare || !node.loc
    ? []
    : [{ lineNumber: node.loc.start.line - 1, columnNumber: node.loc.start.column }];
}

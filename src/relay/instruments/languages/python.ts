import type { SyntaxNode, Tree } from "@lezer/common";
import { parser } from "@lezer/python";
import * as z from "zod";
import { findMachinePython, runPython } from "../../syntax/python/interpreter.ts";
import compileScript from "./compiles.py";
import { ASSIGNS, JUMPS, type Language, LINE_PROBLEMS } from "./language.ts";
import { checkExpression, countSyntaxErrors, findPreviousSibling, findStatement, listAncestors } from "./trees.ts";

const SCOPES = /^(?:FunctionDefinition|ClassDefinition|Script)$/;

export const python: Language = {
  name: "Python",
  commentStart: "  #",

  read(text) {
    // The grammar takes a carriage return for a separate line end. It is replaced by a space, which keeps the offsets.
    const tree = parser.parse(text.replace(/(\\?)\r\n/g, " $1\n"));
    const futures = tree.topNode
      .getChildren("ImportStatement")
      .filter(({ from, to }) => /^from\s+__future__\b/.test(text.slice(from, to)));
    return {
      syntaxErrors: countSyntaxErrors(tree),
      findLineProblem: (offset) =>
        findLineProblem(tree, text, offset) ??
        (offset < (futures.at(-1)?.to ?? 0) ? "is a __future__ import, which must come first" : undefined),
    };
  },

  findExpressionProblem: (expression) =>
    checkExpression(parser, ["_ = ", expression, "\n"], ({ name, parent }) => {
      if (name === "NamedExpression") return ASSIGNS;
      if (name === "*" && parent?.name === "ParenthesizedExpression") return "is not one value";
      return name === "YieldExpression" ? JUMPS : undefined;
    }),

  buildStatement({ id, expression, condition }) {
    const print = `print(${JSON.stringify(`[${id}] ${expression} =`)}, repr(${expression}), flush=True)`;
    // An if statement would open a block, which a formatter would indent and a later line could join.
    return condition ? `${print} if (${condition}) else None` : print;
  },

  async findCompilerProblem(root, ...versions) {
    const interpreter = await findMachinePython(root);
    if (!interpreter) return undefined;
    const CompileErrors = z.array(z.string().nullable());
    const [old, now] =
      (await runPython(interpreter.executable, compileScript, CompileErrors, JSON.stringify(versions))) ?? [];
    return old === null && now ? now : undefined;
  },
};

function findLineProblem(tree: Tree, text: string, offset: number): string | undefined {
  const node = findStatement(tree, offset, /^(?:Script|Body)$/, [
    [/^DecoratedStatement$/, LINE_PROBLEMS.decorated],
    [/^(?:(?:If|Try|For|While)Statement|MatchBody)$/, LINE_PROBLEMS.clause],
  ]);
  if (typeof node === "string") return node;
  if (node.name === ":" || followsBackslash(tree, text, offset)) return LINE_PROBLEMS.inStatement;
  const scope = listAncestors(node).find((outer) => outer.from < offset && SCOPES.test(outer.name));
  if (isDocstring(node)) return "is a docstring, which must come first";
  return scope?.name === "ClassDefinition" ? LINE_PROBLEMS.inClass : undefined;
}

function followsBackslash(tree: Tree, text: string, offset: number): boolean {
  const lineEnd = text.lastIndexOf("\n", offset);
  const last = text[lineEnd - 1] === "\r" ? lineEnd - 2 : lineEnd - 1;
  return text[last] === "\\" && tree.resolveInner(last, 1).name !== "Comment";
}

function isDocstring(node: SyntaxNode): boolean {
  const { parent } = node;
  const isFirst = [undefined, ":"].includes(findPreviousSibling(node)?.name);
  if (!isFirst || !SCOPES.test((parent?.parent ?? parent)?.name ?? "")) return false;
  const statement = node.name === "StatementGroup" ? node.firstChild : node;
  let value = statement?.name === "ExpressionStatement" ? statement.firstChild : null;
  while (value?.name === "ParenthesizedExpression") value = value.getChild("Expression");
  return value?.name === "String" || value?.name === "ContinuedString";
}

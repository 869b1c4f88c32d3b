import type { SyntaxNode, Tree } from "@lezer/common";
import { parser } from "@lezer/go";
import { nameGoImport } from "../../../core/instruments/markers.ts";
import { type Language, LINE_PROBLEMS, opensBranch } from "./language.ts";
import { checkExpression, countSyntaxErrors, findPreviousSibling, findStatement, listAncestors } from "./trees.ts";

const LISTS = /^(?:Block|SwitchBlock|SelectBlock)$/;
const JUMP = /^(?:Return|Goto|Fallthrough)Statement$/;
/** A function with results must end in one of these, or in a jump or a panic. */
const MAY_TERMINATE = /^(?:(?:If|For|Switch|TypeSwitch|Select|Labeled)Statement|Block)$/;

export const go: Language = {
  name: "Go",
  commentStart: " //",

  read(text) {
    // The grammar misses the end of a statement after these words, and sees it after any other name.
    const tree = parser.parse(text.replace(/\b(?:true|false|nil)\b/g, (word) => word.toUpperCase()));
    const heading = tree.topNode.getChildren("ImportDecl").at(-1) ?? tree.topNode.getChild("PackageClause");
    if (!heading) return "it has no package clause";
    return {
      syntaxErrors: countSyntaxErrors(tree),
      findLineProblem: (offset) => findLineProblem(tree, text, offset),
      buildPreamble: (id) => ({ code: `import ${nameGoImport(id)} "fmt"`, after: heading.to }),
    };
  },

  findExpressionProblem: (expression) =>
    checkExpression(parser, ["package p\nvar _ = ", expression, "\n"], (node) =>
      node.name === "<-" ? "receives from a channel, which would change what the program does" : undefined,
    ),

  buildStatement({ id, expression, condition }) {
    const format = JSON.stringify(`[${id}] ${expression.replaceAll("%", "%%")} = %+v\n`);
    const print = `${nameGoImport(id)}.Printf(${format}, ${expression})`;
    if (!condition) return print;
    // A bare composite literal would be read as the block.
    return `if ${condition.includes("{") ? `(${condition})` : condition} { ${print} }`;
  },
};

function findLineProblem(tree: Tree, text: string, offset: number): string | undefined {
  if (!listAncestors(tree.resolveInner(offset, 1)).some(({ name }) => name === "Block")) return LINE_PROBLEMS.topLevel;
  const node = findStatement(tree, offset, LISTS, [
    [/^LabeledStatement$/, "is between a label and its statement"],
    [/^IfStatement$/, LINE_PROBLEMS.clause],
  ]);
  if (typeof node === "string") return node;
  if (node.name === "Case" || opensBranch(text, offset)) return LINE_PROBLEMS.clause;
  if (node.name === "{") return LINE_PROBLEMS.inStatement;
  if (node.name !== "}") return undefined;
  if (node.parent?.name !== "Block") return "ends a switch or a select";
  const last = findPreviousSibling(node);
  return last && mayEndFunction(last, text) ? LINE_PROBLEMS.unreached : undefined;
}

function mayEndFunction(last: SyntaxNode, text: string): boolean {
  if (last.name === ";") return true;
  if (JUMP.test(last.name) || text.startsWith("panic(", last.from)) return true;
  const owner = listAncestors(last).find(({ name }) => /^(?:FunctionDecl|MethodDecl|FunctionLiteral)$/.test(name));
  const signatureEnd = owner?.getChild("Block")?.prevSibling;
  const lists = owner?.name === "MethodDecl" ? 2 : 1;
  const hasResults = signatureEnd?.name !== "Parameters" || (owner?.getChildren("Parameters").length ?? 0) > lists;
  return hasResults && MAY_TERMINATE.test(last.name);
}

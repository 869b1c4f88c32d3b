import type { SyntaxNode, Tree } from "@lezer/common";
import { parser } from "@lezer/rust";
import { ASSIGNS, JUMPS, type Language, LINE_PROBLEMS, opensBranch } from "./language.ts";
import { checkExpression, countSyntaxErrors, findPreviousSibling, findStatement, listAncestors } from "./trees.ts";

const DIVERGES = /^(?:return|break|continue|panic|unreachable|todo|unimplemented|bail|(?:\w+::)*(?:exit|abort))\b/;
/** The standard library's methods that take `self`, and are the likeliest to be called on a variable. */
const CONSUMES = /^(?:unwrap|expect|into)(?:_\w+)?$/;

export const rust: Language = {
  name: "Rust",
  commentStart: " //",

  read(text) {
    if (/^#!\[no_std\]/m.test(text)) return "it is no_std, and so has no eprintln!";
    const tree = parser.parse(text);
    return { syntaxErrors: countSyntaxErrors(tree), findLineProblem: (offset) => findLineProblem(tree, text, offset) };
  },

  findExpressionProblem: (expression) =>
    checkExpression(parser, ["fn f() { let _ = ", expression, "; }"], (node, text) => {
      if (node.name === "AssignmentExpression") return ASSIGNS;
      if (/^(?:Return|Try|Break|Continue)Expression$/.test(node.name)) return JUMPS;
      return node.name === "FieldIdentifier" && CONSUMES.test(text) && isCalledOnPlace(node)
        ? `calls ${text}, which may move the value. Log the value itself, or call as_ref or clone first`
        : undefined;
    }),

  buildStatement({ id, expression, condition }) {
    const format = JSON.stringify(`[${id}] ${expression.replace(/[{}]/g, "$&$&")} = {:?}`);
    // The macro borrows its arguments, so nothing is moved.
    const print = `eprintln!(${format}, ${expression});`;
    return condition ? `if ${condition.includes("{") ? `(${condition})` : condition} { ${print} }` : print;
  },
};

/** Whether a method is called on a variable or a field, and not on another call's result. */
function isCalledOnPlace({ parent: method }: SyntaxNode): boolean {
  return method?.nextSibling?.name === "ArgList" && method.firstChild?.name !== "CallExpression";
}

function findLineProblem(tree: Tree, text: string, offset: number): string | undefined {
  const outer = listAncestors(tree.resolveInner(offset, 1)).filter(({ from }) => from < offset);
  const node = findStatement(tree, offset, /^Block$/, [
    [/Tokens$|^Macro/, "is inside a macro, whose syntax is its own"],
    [/^(?:SourceFile|DeclarationList)$/, LINE_PROBLEMS.topLevel],
    [/^AttributeItem$/, LINE_PROBLEMS.decorated],
    [/^MatchBlock$/, "is an arm of a match, and no statement of its own"],
  ]);
  if (typeof node === "string") return outer[0]?.firstChild?.name === "Attribute" ? LINE_PROBLEMS.decorated : node;
  const owner = outer.find(({ name }) => /^(?:FunctionItem|ClosureExpression|Const\w+|StaticItem)$/.test(name));
  if (!owner) return LINE_PROBLEMS.topLevel;
  if (owner.name === "StaticItem" || owner.name.startsWith("Const") || owner.getChild("const"))
    return "is in constant code, which cannot print";
  if (node.name === "InnerAttribute" || /^\/[/*]!/.test(text.slice(offset, offset + 3))) return LINE_PROBLEMS.decorated;
  if (node.name === "{" || node.name === ";") return LINE_PROBLEMS.inStatement;
  const last = findPreviousSibling(node);
  if (node.name !== "}") return continuesBlock(last, text, offset) ? LINE_PROBLEMS.inStatement : undefined;
  if (opensBranch(text, offset)) return LINE_PROBLEMS.clause;
  if (!last || last.name === "{") return undefined;
  return text[last.to - 1] === ";" && !DIVERGES.test(text.slice(last.from, last.to))
    ? undefined
    : LINE_PROBLEMS.unreached;
}

/** As `.len()` does on the line after a `match { … }`. */
function continuesBlock(last: SyntaxNode | null, text: string, offset: number): boolean {
  return last !== null && text[last.to - 1] !== ";" && /[.?]/.test(text[offset] ?? "");
}

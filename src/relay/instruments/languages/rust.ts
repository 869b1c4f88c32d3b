import type { SyntaxNode, Tree } from "@lezer/common";
import { parser } from "@lezer/rust";
import { ASSIGNS, IS, JUMPS, type Language, opensBranch } from "./language.ts";
import { ancestry, before, faultsIn, objectionToExpression, statementAt } from "./trees.ts";

const DIVERGES = /^(?:return|break|continue|panic|unreachable|todo|unimplemented|bail|(?:\w+::)*(?:exit|abort))\b/;
/** The standard library's methods that take `self`, and are the likeliest to be called on a variable. */
const CONSUMES = /^(?:unwrap|expect|into)(?:_\w+)?$/;

export const rust: Language = {
  name: "Rust",
  commentStart: " //",

  read(text) {
    if (/^#!\[no_std\]/m.test(text)) return "it is no_std, and so has no eprintln!";
    const tree = parser.parse(text);
    return { faults: faultsIn(tree), objectionAt: (offset) => objectionAt(tree, text, offset) };
  },

  objectionTo: (expression) =>
    objectionToExpression(parser, ["fn f() { let _ = ", expression, "; }"], (node, text) => {
      if (node.name === "AssignmentExpression") return ASSIGNS;
      if (/^(?:Return|Try|Break|Continue)Expression$/.test(node.name)) return JUMPS;
      return node.name === "FieldIdentifier" && CONSUMES.test(text) && isCalledOnPlace(node)
        ? `calls ${text}, which may move the value. Log the value itself, or call as_ref or clone first`
        : undefined;
    }),

  statement({ id, expression, condition }) {
    const format = JSON.stringify(`[${id}] ${expression.replace(/[{}]/g, "$&$&")} = {:?}`);
    // The macro borrows its arguments, so nothing is moved.
    const print = `eprintln!(${format}, ${expression});`;
    return condition ? `if ${condition.includes("{") ? `(${condition})` : condition} { ${print} }` : print;
  },
};

/** On a variable or a field, and not on what another call has just made. */
function isCalledOnPlace({ parent: method }: SyntaxNode): boolean {
  return method?.nextSibling?.name === "ArgList" && method.firstChild?.name !== "CallExpression";
}

function objectionAt(tree: Tree, text: string, offset: number): string | undefined {
  const outer = ancestry(tree.resolveInner(offset, 1)).filter(({ from }) => from < offset);
  const node = statementAt(tree, offset, /^Block$/, [
    [/Tokens$|^Macro/, "is inside a macro, whose syntax is its own"],
    [/^(?:SourceFile|DeclarationList)$/, IS.topLevel],
    [/^AttributeItem$/, IS.decorated],
    [/^MatchBlock$/, "is an arm of a match, and no statement of its own"],
  ]);
  if (typeof node === "string") return outer[0]?.firstChild?.name === "Attribute" ? IS.decorated : node;
  const owner = outer.find(({ name }) => /^(?:FunctionItem|ClosureExpression|Const\w+|StaticItem)$/.test(name));
  if (!owner) return IS.topLevel;
  if (owner.name === "StaticItem" || owner.name.startsWith("Const") || owner.getChild("const"))
    return "is in constant code, which cannot print";
  if (node.name === "InnerAttribute" || /^\/[/*]!/.test(text.slice(offset, offset + 3))) return IS.decorated;
  if (node.name === "{" || node.name === ";") return IS.inStatement;
  const last = before(node);
  if (node.name !== "}") return continuesBlock(last, text, offset) ? IS.inStatement : undefined;
  if (opensBranch(text, offset)) return IS.clause;
  if (!last || last.name === "{") return undefined;
  return text[last.to - 1] === ";" && !DIVERGES.test(text.slice(last.from, last.to)) ? undefined : IS.unreached;
}

/** As `.len()` does on the line after a `match { … }`. */
function continuesBlock(last: SyntaxNode | null, text: string, offset: number): boolean {
  return last !== null && text[last.to - 1] !== ";" && /[.?]/.test(text[offset] ?? "");
}

import type { File, Node } from "@babel/types";
import { getErrorMessage } from "../../../core/failure.ts";
import { containsOffset, hasNode, listChildren, parseSource } from "../../syntax/javascript/tree.ts";
import { ASSIGNS, type Language, LINE_PROBLEMS, NOT_ONE_EXPRESSION, opensBranch } from "./language.ts";

const BLOCKS = /^(?:BlockStatement|StaticBlock|TSModuleBlock)$/;
const JUMP = /^(?:Return|Throw|Break|Continue)Statement$/;
const TAKES_BODY = /^(?:If|For|ForIn|ForOf|While|DoWhile|With)Statement$/;

export const javascript: Language = {
  name: "JavaScript or TypeScript",
  commentStart: " //",

  read(text, path) {
    if (/\.d\.[cm]?ts$/i.test(path)) return "it only declares types";
    try {
      const file = parseSource(path, text);
      return { syntaxErrors: 0, findLineProblem: (offset) => findLineProblem(file, text, offset) };
    } catch (error) {
      return `it does not parse: ${getErrorMessage(error)}`;
    }
  },

  findExpressionProblem(expression, path) {
    // Inside a method, so that `await` and `super` parse. Whether they fit their place is seen once they are in it.
    const head = "class _ extends _ { async _() { _(";
    const privates = [...new Set(expression.match(/#[\p{ID_Continue}$]+/gu))].map((name) => `${name};`).join("");
    let file: File;
    try {
      file = parseSource(path, `${head}${expression}, 0) } ${privates} }`);
    } catch {
      return NOT_ONE_EXPRESSION;
    }
    const call = listEnclosingNodes(file, head.length - 1).at(-1);
    const [value, end] = call?.type === "CallExpression" ? call.arguments : [];
    if (!value || end?.start !== head.length + expression.length + ", ".length) return NOT_ONE_EXPRESSION;
    if (value.type === "SpreadElement" || file.comments?.length) return NOT_ONE_EXPRESSION;
    return hasNode(value, isAssignment) ? ASSIGNS : undefined;
  },

  buildStatement({ id, expression, condition }) {
    // The first argument of console.log is a format.
    const label = /%[%sdifjoOc]/.test(expression) ? expression.replaceAll("%", "%%") : expression;
    const print = `console.log(${JSON.stringify(`[${id}] ${label} =`)}, ${expression});`;
    return condition ? `if (${condition}) { ${print} }` : print;
  },
};

function findLineProblem(file: File, text: string, offset: number): string | undefined {
  if (file.comments?.some((comment) => containsOffset(comment, offset))) return LINE_PROBLEMS.inComment;
  const nodes = listEnclosingNodes(file, offset);
  const at = nodes.findIndex((node, depth) => depth > 1 && node.start === offset);
  const [parent, node] = at < 0 ? [nodes.at(-1), undefined] : [nodes[at - 1], nodes[at]];
  if (!parent) return LINE_PROBLEMS.inStatement;
  if (nodes.some((outer) => outer !== node && "declare" in outer && outer.declare)) return "only declares types";
  if (node?.type === "InterpreterDirective" || node?.type === "Directive")
    return "is a directive, which must come first";

  const siblings = listStatements(parent);
  if (node && siblings.includes(node)) {
    const previous = siblings[siblings.indexOf(node) - 1];
    const declared = previous && "declaration" in previous ? previous.declaration : previous;
    return declared?.type === "TSDeclareFunction" ? "is between a function's overloads" : undefined;
  }
  if (opensBranch(text, offset) || node?.type === "SwitchCase") return LINE_PROBLEMS.clause;
  if (BLOCKS.test(parent.type) && offset + 1 === parent.end)
    return JUMP.test(siblings.at(-1)?.type ?? "") ? LINE_PROBLEMS.unreached : undefined;
  // Without semicolons, a line such as `;[a, b] = pair` starts with the end of the statement before it.
  if (!node && /^;[([`+\-/]/.test(text.slice(offset, offset + 2))) return findLineProblem(file, text, offset + 1);

  if (/^(?:Template(?:Element|Literal)|StringLiteral)$/.test(parent.type)) return LINE_PROBLEMS.inString;
  if (parent.type === "ClassBody") return LINE_PROBLEMS.inClass;
  if ("decorators" in parent && parent.decorators?.length) return LINE_PROBLEMS.decorated;
  if (parent.type.startsWith("JSX")) return "is inside JSX";
  return TAKES_BODY.test(parent.type) && /(?<!Block)Statement$/.test(node?.type ?? "")
    ? LINE_PROBLEMS.bareBody
    : LINE_PROBLEMS.inStatement;
}

function listStatements(node: Node): Node[] {
  if (node.type === "SwitchCase") return node.consequent;
  const isList = node.type === "Program" || BLOCKS.test(node.type);
  return isList && "body" in node && Array.isArray(node.body) ? node.body : [];
}

/** From the file inwards. */
function listEnclosingNodes(file: File, offset: number): Node[] {
  const nodes: Node[] = [file];
  for (let node: Node | undefined = file.program; node; ) {
    nodes.push(node);
    node = listChildren(node).find((child) => containsOffset(child, offset));
  }
  return nodes;
}

function isAssignment(node: Node): boolean {
  const isDelete = node.type === "UnaryExpression" && node.operator === "delete";
  return isDelete || /^(?:Assignment|Update)Expression$/.test(node.type);
}

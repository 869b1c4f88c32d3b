import type { Parser, SyntaxNode, Tree } from "@lezer/common";
import { IS, NOT_ONE_EXPRESSION } from "./language.ts";

// What the languages that Lezer parses have in common. It reads on past a fault, so syntax that is newer than its
// grammar spoils only the lines beside it.

const COMMENT = /Comment$/;
const STRING = /String$|^Format/;

export function faultsIn(tree: Tree): number {
  let faults = 0;
  for (const cursor = tree.cursor(); cursor.next(); ) if (cursor.type.isError) faults++;
  return faults;
}

/** From the node itself outwards. */
export function ancestry(node: SyntaxNode): SyntaxNode[] {
  const nodes = [node];
  for (let outer = node.parent; outer; outer = outer.parent) nodes.push(outer);
  return nodes;
}

export function before(node: SyntaxNode): SyntaxNode | null {
  let previous = node.prevSibling;
  while (previous && COMMENT.test(previous.name)) previous = previous.prevSibling;
  return previous;
}

/** The member of a list of statements that starts at an offset, or why there is none. */
export function statementAt(
  tree: Tree,
  offset: number,
  lists: RegExp,
  objections: [parent: RegExp, objection: string][],
): SyntaxNode | string {
  const nodes = ancestry(tree.resolveInner(offset, 1));
  if (COMMENT.test(nodes[0]?.name ?? "")) return IS.inComment;
  if (nodes.some(({ name, from }) => from < offset && STRING.test(name))) return IS.inString;
  const node = nodes.findLast(({ from, parent }) => from === offset && parent);
  const parent = node?.parent?.name ?? "";
  if (!node || !lists.test(parent)) return objections.find(([name]) => name.test(parent))?.[1] ?? IS.inStatement;
  return touchesFault(node) ? IS.unparsed : node;
}

function touchesFault(node: SyntaxNode): boolean {
  for (let ending = before(node); ending; ending = ending.lastChild) if (ending.type.isError) return true;
  return node.type.isError;
}

/** Parses an expression in brackets, between `head` and `tail`. `forbidden` judges each node in it. */
export function objectionToExpression(
  parser: Parser,
  [head, expression, tail]: [string, string, string],
  forbidden: (node: SyntaxNode, text: string) => string | undefined,
): string | undefined {
  const source = `${head}(${expression})${tail}`;
  const [from, to] = [head.length, source.length - tail.length];
  let isWhole = false;
  let objection: string | undefined;
  parser.parse(source).iterate({
    enter({ node }) {
      isWhole ||= node.name.startsWith("Parenthesized") && node.from === from && node.to === to;
      if (node.type.isError || COMMENT.test(node.name)) objection = NOT_ONE_EXPRESSION;
      else if (node.from > from && node.to < to) objection ??= forbidden(node, source.slice(node.from, node.to));
    },
  });
  return isWhole ? objection : NOT_ONE_EXPRESSION;
}

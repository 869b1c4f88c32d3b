import type { Parser, SyntaxNode, Tree } from "@lezer/common";
import { LINE_PROBLEMS, NOT_ONE_EXPRESSION } from "./language.ts";

// Shared by the languages that Lezer parses. It continues after a syntax error, so syntax that is newer than its
// grammar affects only the nearby lines.

const COMMENT = /Comment$/;
const STRING = /String$|^Format/;

export function countSyntaxErrors(tree: Tree): number {
  let count = 0;
  for (const cursor = tree.cursor(); cursor.next(); ) if (cursor.type.isError) count++;
  return count;
}

/** From the node itself outwards. */
export function listAncestors(node: SyntaxNode): SyntaxNode[] {
  const nodes = [node];
  for (let outer = node.parent; outer; outer = outer.parent) nodes.push(outer);
  return nodes;
}

export function findPreviousSibling(node: SyntaxNode): SyntaxNode | null {
  let previous = node.prevSibling;
  while (previous && COMMENT.test(previous.name)) previous = previous.prevSibling;
  return previous;
}

/** The member of a list of statements that starts at an offset, or why there is none. */
export function findStatement(
  tree: Tree,
  offset: number,
  lists: RegExp,
  problems: [parent: RegExp, problem: string][],
): SyntaxNode | string {
  const nodes = listAncestors(tree.resolveInner(offset, 1));
  if (COMMENT.test(nodes[0]?.name ?? "")) return LINE_PROBLEMS.inComment;
  if (nodes.some(({ name, from }) => from < offset && STRING.test(name))) return LINE_PROBLEMS.inString;
  const node = nodes.findLast(({ from, parent }) => from === offset && parent);
  const parent = node?.parent?.name ?? "";
  if (!node || !lists.test(parent))
    return problems.find(([name]) => name.test(parent))?.[1] ?? LINE_PROBLEMS.inStatement;
  return touchesSyntaxError(node) ? LINE_PROBLEMS.unparsed : node;
}

function touchesSyntaxError(node: SyntaxNode): boolean {
  for (let ending = findPreviousSibling(node); ending; ending = ending.lastChild) if (ending.type.isError) return true;
  return node.type.isError;
}

/** Parses an expression in brackets, between `head` and `tail`. `forbidden` judges each node in it. */
export function checkExpression(
  parser: Parser,
  [head, expression, tail]: [string, string, string],
  forbidden: (node: SyntaxNode, text: string) => string | undefined,
): string | undefined {
  const source = `${head}(${expression})${tail}`;
  const [from, to] = [head.length, source.length - tail.length];
  let isWhole = false;
  let problem: string | undefined;
  parser.parse(source).iterate({
    enter({ node }) {
      isWhole ||= node.name.startsWith("Parenthesized") && node.from === from && node.to === to;
      if (node.type.isError || COMMENT.test(node.name)) problem = NOT_ONE_EXPRESSION;
      else if (node.from > from && node.to < to) problem ??= forbidden(node, source.slice(node.from, node.to));
    },
  });
  return isWhole ? problem : NOT_ONE_EXPRESSION;
}

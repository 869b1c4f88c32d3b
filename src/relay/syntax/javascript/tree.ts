// Parses JavaScript and TypeScript, and walks the tree. The trace recorder loads this inside users' programs, so it
// takes only types from @babel/types, which is as large as the parser.

import { type ParserOptions, type ParserPlugin, parse } from "@babel/parser";
import type { File, Function as FunctionNode, Node, Program } from "@babel/types";

type Span = Pick<Node, "start" | "end">;

const OPTIONS: ParserOptions = { sourceType: "unambiguous", allowReturnOutsideFunction: true, attachComment: false };
const FUNCTION = /^(?:Function(?:Declaration|Expression)|ArrowFunctionExpression|(?:Object|Class|ClassPrivate)Method)$/;
const PATTERN = /^(?:(?:Object|Array)Pattern|RestElement|TSParameterProperty)$/;

/** Parses a file as it was written, with types, JSX and decorators. Throws a SyntaxError. */
export function parseSource(path: string, text: string): File {
  const plugins: ParserPlugin[] = ["decorators-legacy", "deprecatedImportAssert", "explicitResourceManagement"];
  if (/\.[cm]?tsx?$/i.test(path)) plugins.push(["typescript", { dts: /\.d\.[cm]?ts$/i.test(path) }]);
  else if (text.includes("@flow")) plugins.push("flow");
  // In a .ts file `<T>value` is a cast.
  if (/\.(?:jsx?|tsx)$/i.test(path)) plugins.push("jsx");
  return parse(text, { ...OPTIONS, plugins, ...(/\.m[jt]s$/i.test(path) && { sourceType: "module" }) });
}

/** Parses plain JavaScript, as V8 is given it. Undefined if it does not parse. */
export function parseScript(code: string, options: ParserOptions = {}): Program | undefined {
  try {
    return parse(code, { ...OPTIONS, ...options }).program;
  } catch {
    return undefined;
  }
}

/** Visits each node after its children. `ancestors` ends with the node's parent. */
export function walk(node: Node, visit: (node: Node, ancestors: Node[]) => void, ancestors: Node[] = []): void {
  ancestors.push(node);
  for (const child of listChildren(node)) walk(child, visit, ancestors);
  ancestors.pop();
  visit(node, ancestors);
}

/** In source order. */
export function listChildren(node: Node): Node[] {
  const children: Node[] = [];
  for (const value of Object.values(node)) {
    if (isNode(value)) children.push(value);
    else if (Array.isArray(value)) for (const item of value) if (isNode(item)) children.push(item);
  }
  return children.sort((a, b) => startOffset(a) - startOffset(b));
}

function isNode(value: unknown): value is Node {
  return typeof value === "object" && value !== null && "type" in value && "start" in value;
}

/** Whether a node, or any node inside it, passes a test. */
export function hasNode(node: Node, test: (node: Node) => boolean): boolean {
  return test(node) || listChildren(node).some((child) => hasNode(child, test));
}

export function isFunction(node: Node): node is FunctionNode {
  return "params" in node && FUNCTION.test(node.type);
}

/** The variables that a parameter, a declaration or the left side of an assignment binds. */
export function listBoundNames(node: Node): string[] {
  if (node.type === "Identifier") return [node.name];
  if (node.type === "AssignmentPattern") return listBoundNames(node.left);
  if (node.type === "ObjectProperty") return listBoundNames(node.value);
  return PATTERN.test(node.type) ? listChildren(node).flatMap(listBoundNames) : [];
}

/** Every parsed node has offsets. They are optional in the type only for nodes that a program builds. */
export function startOffset({ start }: Span): number {
  return start ?? 0;
}

export function endOffset({ end }: Span): number {
  return end ?? 0;
}

export function containsOffset(node: Span, offset: number): boolean {
  return startOffset(node) <= offset && offset < endOffset(node);
}

export function sliceNode(code: string, node: Span): string {
  return code.slice(startOffset(node), endOffset(node));
}

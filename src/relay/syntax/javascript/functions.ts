import type { Function as FunctionNode, Node } from "@babel/types";
import type { SourceFunction } from "../source-function.ts";
import { isFunction, listBoundNames, listChildren, parseSource } from "./tree.ts";

/** Throws if the text does not parse. */
export function listFunctions(path: string, text: string): SourceFunction[] {
  const found: SourceFunction[] = [];
  const visit = (node: Node, outer: string[], isNamed: boolean): void => {
    const own = listNames(node);
    const isAlias = isNamed && node.type.endsWith("Expression");
    const names = isAlias ? outer : [...outer, ...own];
    // Of `const parse = (options) => (text) => …`, it is the inner function that does the work.
    const inner = isFunction(node) ? node.body : findValue(node);
    if (isFunction(node) && (isNamed || own.length > 0) && !isFunction(node.body)) {
      found.push({ names, alias: isAlias ? own[0] : undefined, ...describe(node) });
    }
    const passesName = own.length > 0 || isNamed;
    for (const child of listChildren(node)) visit(child, names, passesName && child === inner);
  };
  visit(parseSource(path, text).program, [], false);
  return found;
}

/** The name that a node declares or assigns to, in parts: `Cart.prototype.add` is `Cart` and `add`. */
function listNames(node: Node): string[] {
  if (node.type === "AssignmentExpression") return splitName(node.left);
  if ("key" in node) return splitName(node.key);
  return "id" in node && node.id ? splitName(node.id) : [];
}

function splitName(node: Node): string[] {
  if (node.type === "Identifier") return node.name === "prototype" ? [] : [node.name];
  if (node.type === "StringLiteral") return [node.value];
  if (node.type === "PrivateName") return [`#${node.id.name}`];
  return node.type === "MemberExpression" ? [...splitName(node.object), ...splitName(node.property)] : [];
}

/** What takes the name that a node has or was given. */
function findValue(node: Node): unknown {
  if (node.type === "VariableDeclarator") return node.init;
  if (node.type === "AssignmentExpression") return node.right;
  if (node.type === "TSAsExpression" || node.type === "TSSatisfiesExpression") return node.expression;
  return "value" in node ? node.value : undefined;
}

function describe(node: FunctionNode): Omit<SourceFunction, "names"> {
  const findStart = ({ loc }: Node): SourceFunction["start"] => ({
    line: loc?.start.line ?? 1,
    column: (loc?.start.column ?? 0) + 1,
  });
  const parameters = node.params.flatMap(listBoundNames);
  const assigned = new Set(listAssigned(node.body));
  return {
    start: findStart(node),
    body: findStart(node.body),
    lastLine: node.loc?.end.line ?? 1,
    parameters,
    reassigned: parameters.filter((name) => assigned.has(name)),
    canSuspend: Boolean(node.async || node.generator),
  };
}

function listAssigned(node: Node): string[] {
  const target = node.type === "AssignmentExpression" ? node.left : node.type === "UpdateExpression" && node.argument;
  return [...(target ? listBoundNames(target) : []), ...listChildren(node).flatMap(listAssigned)];
}

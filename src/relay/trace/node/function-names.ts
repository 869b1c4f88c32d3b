import type { Function as FunctionNode, Node } from "@babel/types";
import { isFunction, sliceNode } from "../../syntax/javascript/tree.ts";

const ANONYMOUS = "function";
const NAME_CHARS = 50;

/** As a reader would call it: `Cart.total`, `res.send`, or `map callback in total`. `parents` ends in the nearest. */
export function nameFunction(node: FunctionNode, parents: Node[], code: string): string {
  const name = findOwnName(node, parents, code);
  if (!isUnnamed(name)) return name;
  const outer = parents.map((each, at) =>
    isFunction(each) ? findOwnName(each, parents.slice(0, at), code) : ANONYMOUS,
  );
  const named = outer.findLast((each) => !isUnnamed(each));
  return named ? `${name} in ${named}` : name;
}

function isUnnamed(name: string): boolean {
  return name === ANONYMOUS || name.endsWith(" callback");
}

function findOwnName(node: FunctionNode, parents: Node[], code: string): string {
  const text = (each: Node): string => sliceNode(code, each);
  // esbuild, and so tsx, puts a call of `__name` around each function that has a name.
  const isSeenThrough = (each: Node): boolean =>
    each.type === "ParenthesizedExpression" ||
    (each.type === "CallExpression" && each.callee.type === "Identifier" && each.callee.name === "__name");
  // A method has its own key, as the property around a function expression has.
  const around = "key" in node ? [...parents, node] : parents;
  const [parent, owner, holder] = around.filter((each) => !isSeenThrough(each)).reverse();
  const isMember = parent && "key" in parent && (parent === node || !isFunction(parent));
  const key = isMember ? text(parent.key).replace(/^["']|["']$/g, "") : undefined;
  if (isMember && owner?.type === "ClassBody") {
    const declared = holder && "id" in holder && holder.id ? text(holder.id).replace(/^_/, "") : "";
    if (key === "constructor") return `new ${declared || "class"}`;
    return declared ? `${declared}.${key}` : (key ?? ANONYMOUS);
  }
  if ("id" in node && node.id) return node.id.name === "_default" ? "default export" : node.id.name;
  // jest puts this around each file.
  if (key === "Object.<anonymous>") return ANONYMOUS;
  if (key) {
    const isAccessor = /^(?:get|set|value)$/.test(key) && owner?.type === "ObjectExpression";
    return isAccessor && holder?.type === "ObjectProperty" ? `${key} ${text(holder.key)}` : key;
  }
  if (parent?.type === "VariableDeclarator") return shorten(text(parent.id));
  if (parent?.type === "AssignmentExpression" || parent?.type === "AssignmentPattern") {
    return shorten(text(parent.left).replace(/^(?:module\.)?exports\.|^this\.|\.prototype(?=\.)/, ""));
  }
  if (!parent || !("callee" in parent)) return ANONYMOUS;
  const callee = /([\w$]+)\)?$/.exec(text(parent.callee).slice(-NAME_CHARS))?.[1];
  if (!callee || parent.callee.start === node.start) return ANONYMOUS;
  // As in `const parse = memoize((text) => …)`.
  const isWrapped =
    owner?.type === "VariableDeclarator" && parent.type !== "OptionalCallExpression" && !parents.some(isFunction);
  return isWrapped ? shorten(text(owner.id)) : `${callee} callback`;
}

function shorten(name: string): string {
  return name.length <= NAME_CHARS && !name.includes("\n") ? name : ANONYMOUS;
}

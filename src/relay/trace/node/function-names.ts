import type { AnyNode, Function as FunctionNode, Pattern } from "acorn";

const ANONYMOUS = "function";
const NAME_CHARS = 50;

/** As a reader would call it: `Cart.total`, `res.send`, or `map callback in total`. `parents` ends in the nearest. */
export function nameFunction(node: FunctionNode, parents: AnyNode[], code: string): string {
  const name = findOwnName(node, parents, code);
  if (!isUnnamed(name)) return name;
  const outer = parents.map((each, at) =>
    "params" in each ? findOwnName(each, parents.slice(0, at), code) : ANONYMOUS,
  );
  const named = outer.findLast((each) => !isUnnamed(each));
  return named ? `${name} in ${named}` : name;
}

function isUnnamed(name: string): boolean {
  return name === ANONYMOUS || name.endsWith(" callback");
}

function findOwnName(node: FunctionNode, parents: AnyNode[], code: string): string {
  const text = ({ start, end }: AnyNode): string => code.slice(start, end);
  // esbuild, and so tsx, puts a call of `__name` around each function that has a name.
  const isSeenThrough = (each: AnyNode): boolean =>
    each.type === "ParenthesizedExpression" ||
    (each.type === "CallExpression" && each.callee.type === "Identifier" && each.callee.name === "__name");
  const [parent, owner, holder] = parents.filter((each) => !isSeenThrough(each)).reverse();
  const key = parent && "key" in parent ? text(parent.key).replace(/^["']|["']$/g, "") : undefined;
  if (parent?.type === "MethodDefinition" || parent?.type === "PropertyDefinition") {
    const declared = holder && "id" in holder && holder.id ? text(holder.id).replace(/^_/, "") : "";
    if (key === "constructor") return `new ${declared || "class"}`;
    return declared ? `${declared}.${key}` : (key ?? ANONYMOUS);
  }
  if (node.id) return node.id.name === "_default" ? "default export" : node.id.name;
  // jest puts this around each file.
  if (key === "Object.<anonymous>") return ANONYMOUS;
  if (parent?.type === "Property" && key) {
    const isAccessor = /^(?:get|set|value)$/.test(key) && owner?.type === "ObjectExpression";
    return isAccessor && holder?.type === "Property" ? `${key} ${text(holder.key)}` : key;
  }
  if (parent?.type === "VariableDeclarator") return shorten(text(parent.id));
  if (parent?.type === "AssignmentExpression" || parent?.type === "AssignmentPattern") {
    return shorten(text(parent.left).replace(/^(?:module\.)?exports\.|^this\.|\.prototype(?=\.)/, ""));
  }
  if (parent?.type !== "CallExpression" && parent?.type !== "NewExpression") return ANONYMOUS;
  const callee = /([\w$]+)\)?$/.exec(text(parent.callee).slice(-NAME_CHARS))?.[1];
  if (!callee || parent.callee.start === node.start) return ANONYMOUS;
  // As in `const parse = memoize((text) => …)`.
  const isWrapped = owner?.type === "VariableDeclarator" && parents.every((each) => !("params" in each));
  return isWrapped ? shorten(text(owner.id)) : `${callee} callback`;
}

/** The variables that a parameter or a declaration binds. */
export function listBoundNames(pattern: Pattern | null): string[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern.name];
    case "AssignmentPattern":
      return listBoundNames(pattern.left);
    case "RestElement":
      return listBoundNames(pattern.argument);
    case "ArrayPattern":
      return pattern.elements.flatMap(listBoundNames);
    case "ObjectPattern":
      return pattern.properties.flatMap((each) => listBoundNames(each.type === "Property" ? each.value : each));
    default:
      return [];
  }
}

function shorten(name: string): string {
  return name.length <= NAME_CHARS && !name.includes("\n") ? name : ANONYMOUS;
}

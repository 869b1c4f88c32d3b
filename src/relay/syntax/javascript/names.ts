import * as t from "@babel/types";
import type { Code, Syntax } from "../reader.ts";

/** Besides this process's own globals: what a browser or a CommonJS module has. */
const ALSO_GLOBAL = ["window", "document", "localStorage", "require", "module", "exports", "__dirname", "__filename"];

type Names = Pick<Syntax, "visible" | "declared" | "members" | "uses">;

// Checks that run on every node compare `type`, because calling a `t.is…` function on each costs more than parsing.
export function readNames(file: t.File, { line = 1, names = [] }: Code): Names {
  const found: Names = { visible: [], declared: [], members: [], uses: [] };
  t.traverse(file, (node, ancestors) => {
    for (const { bound, scope } of listBindings(node, ancestors)) {
      found.declared.push(...bound);
      if (t.isProgram(scope) || containsLine(scope, line)) found.visible.push(...bound);
    }
    const member = findDefinedMember(node);
    if (member) found.members.push(member);

    const [parent, grandparent] = [ancestors.at(-1)?.node, ancestors.at(-2)?.node];
    if (
      (node.type === "Identifier" || node.type === "JSXIdentifier") &&
      names.includes(node.name) &&
      node.loc &&
      parent
    ) {
      const isAssigned = t.isAssignmentExpression(parent) && parent.left === node;
      if (!isAssigned && !t.isReferenced(node, parent, grandparent)) return;
      found.uses.push({ name: node.name, line: node.loc.start.line, column: node.loc.start.column + 1 });
    }
  });
  found.visible.push(...Object.getOwnPropertyNames(globalThis), ...ALSO_GLOBAL);
  return found;
}

function listBindings(node: t.Node, ancestors: t.TraversalAncestors): { bound: string[]; scope: t.Node | undefined }[] {
  const listBound = (pattern: t.Node): string[] =>
    Object.keys(t.getBindingIdentifiers(t.isTSParameterProperty(pattern) ? pattern.parameter : pattern));
  const nearest = (fits: (outer: t.Node) => boolean): t.Node | undefined =>
    ancestors.findLast((outer) => fits(outer.node))?.node;
  const block = (): t.Node | undefined => nearest((outer) => t.isBlockParent(outer) || t.isTSModuleBlock(outer));

  if (node.type === "VariableDeclaration") {
    const scope = node.kind === "var" ? nearest((outer) => t.isFunction(outer) || t.isProgram(outer)) : block();
    return [{ bound: listBound(node), scope }];
  }
  if (node.type === "ImportDeclaration") return [{ bound: listBound(node), scope: block() }];
  if (node.type === "CatchClause") return [{ bound: listBound(node), scope: node }];

  if (node.type === "VariableDeclarator" || !("id" in node || "params" in node)) return [];
  const own = "id" in node && t.isIdentifier(node.id) ? [node.id.name] : [];
  return [
    { bound: own, scope: own.length > 0 && t.isDeclaration(node) ? block() : node },
    { bound: t.isFunction(node) ? node.params.flatMap(listBound) : [], scope: node },
  ];
}

function findDefinedMember(node: t.Node): string | undefined {
  if (node.type === "AssignmentExpression" && t.isMemberExpression(node.left))
    return readKey(node.left.property, node.left);
  if (node.type === "TSParameterProperty") return Object.keys(t.getBindingIdentifiers(node.parameter))[0];
  if (node.type === "TSEnumMember") return readKey(node.id, node);
  return "key" in node ? readKey(node.key, node) : undefined;
}

export function readKey(key: t.Node, owner: t.Node): string | undefined {
  if (t.isStringLiteral(key)) return key.value;
  return t.isIdentifier(key) && !("computed" in owner && owner.computed) ? key.name : undefined;
}

function containsLine(node: t.Node | undefined, line: number): boolean {
  return node?.loc != null && node.loc.start.line <= line && line <= node.loc.end.line;
}

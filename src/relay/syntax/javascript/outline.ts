import * as t from "@babel/types";
import type { Code, Statement, Syntax } from "../reader.ts";

/** Besides this process's own globals: what a browser or a CommonJS module has. */
const ALSO_GLOBAL = ["window", "document", "localStorage", "require", "module", "exports", "__dirname", "__filename"];

type Names = Pick<Syntax, "visible" | "declared" | "members" | "uses">;

type Modules = Pick<Syntax, "system" | "imports" | "exports" | "importLine">;

/** As Python's `from cart import *` is listed. */
const EVERY_NAME = { imported: "*", local: "*" };

/** What a file imports and exports, in either module system. */
export function readModules(file: t.File, path: string): Modules {
  const imports: Statement[] = [];
  // An undefined entry stands for names that cannot be told.
  const exported: (string | undefined)[] = [];
  t.traverse(file, (node, ancestors) => {
    const statement = readImport(node, ancestors.at(-1)?.node);
    if (statement) imports.push(statement);
    exported.push(...listEsmExports(node), ...listCommonJsExports(node));
  });

  const { body, directives, interpreter } = file.program;
  const isEsm = /\.m[jt]s$/i.test(path) || body.some((node) => t.isImportOrExportDeclaration(node));
  const firstOther = body.findIndex((node) => node.type !== "ImportDeclaration" && !isRequiring(node));
  const last = body.slice(0, firstOther < 0 ? undefined : firstOther).at(-1) ?? directives.at(-1) ?? interpreter;
  return {
    system: isEsm ? "esm" : "commonjs",
    imports,
    exports: exported.every((name) => name !== undefined) && exported.length > 0 ? exported : undefined,
    importLine: (last?.loc?.end.line ?? 0) + 1,
  };
}

function readImport(node: t.Node, parent: t.Node | undefined): Statement | undefined {
  if (node.type === "ImportDeclaration") {
    const names = node.specifiers.map((each) => ({ imported: readImportedName(each), local: each.local.name }));
    return createStatement(node, node.source, names);
  }
  if ((node.type === "ExportNamedDeclaration" || node.type === "ExportAllDeclaration") && node.source) {
    if (node.type === "ExportAllDeclaration") return createStatement(node, node.source, [EVERY_NAME]);
    const names = node.specifiers.map((each) => ({
      imported: t.isExportSpecifier(each) ? each.local.name : "*",
      local: readName(each.exported),
    }));
    return createStatement(node, node.source, names);
  }
  const source = findRequiredSpecifier(node);
  if (!source) return undefined;
  return t.isVariableDeclarator(parent)
    ? createStatement(parent, source, listImportedNames(parent.id))
    : createStatement(node, source, listReexportedNames(parent));
}

/** The names under which CommonJS exports what it requires, as in `exports.cart = require("./cart")`. */
function listReexportedNames(parent: t.Node | undefined): Statement["names"] {
  const target = t.isAssignmentExpression(parent) && t.isMemberExpression(parent.left) ? parent.left : undefined;
  if (t.isSpreadElement(parent) || (target && t.matchesPattern(target, "module.exports"))) return [EVERY_NAME];
  const local = t.isObjectProperty(parent) ? readKey(parent.key, parent) : target && readKey(target.property, target);
  return local === undefined ? [] : [{ imported: "*", local }];
}

function createStatement(node: t.Node, { value, loc }: t.StringLiteral, names: Statement["names"]): Statement {
  const specifierAt = loc ? { line: loc.start.line, column: loc.start.column + 2 } : undefined;
  return { specifier: value, line: node.loc?.start.line ?? 1, specifierAt, names };
}

/** The argument of `require("…")` or `import("…")`. */
function findRequiredSpecifier(node: t.Node | null | undefined): t.StringLiteral | undefined {
  if (node?.type !== "CallExpression" || !t.isStringLiteral(node.arguments[0])) return undefined;
  const loads = t.isImport(node.callee) || t.isIdentifier(node.callee, { name: "require" });
  return loads ? node.arguments[0] : undefined;
}

function listImportedNames(pattern: t.Node): Statement["names"] {
  if (t.isIdentifier(pattern)) return [{ imported: "*", local: pattern.name }];
  if (!t.isObjectPattern(pattern)) return [];
  return pattern.properties.flatMap((property) => {
    if (!t.isObjectProperty(property) || !t.isIdentifier(property.value)) return [];
    const imported = readKey(property.key, property);
    return imported === undefined ? [] : { imported, local: property.value.name };
  });
}

function isRequiring(node: t.Node): boolean {
  return node.type === "VariableDeclaration" && node.declarations.every(({ init }) => findRequiredSpecifier(init));
}

function listEsmExports(node: t.Node): (string | undefined)[] {
  if (node.type === "ExportDefaultDeclaration") return ["default"];
  if (node.type === "ExportAllDeclaration" || node.type === "TSExportAssignment") return [undefined];
  if (node.type !== "ExportNamedDeclaration") return [];
  const { declaration, specifiers } = node;
  if (!declaration) return specifiers.map(({ exported }) => readName(exported));
  if ("id" in declaration && t.isIdentifier(declaration.id)) return [declaration.id.name];
  return Object.keys(t.getOuterBindingIdentifiers(declaration));
}

function listCommonJsExports(node: t.Node): (string | undefined)[] {
  const isExports = (target: t.Node): boolean =>
    t.isIdentifier(target, { name: "exports" }) || t.matchesPattern(target, "module.exports");
  if (node.type === "CallExpression" && node.arguments.some(isExports)) return [undefined];
  if (node.type !== "AssignmentExpression" || !t.isMemberExpression(node.left)) return [];
  if (isExports(node.left.object)) return [readKey(node.left.property, node.left)];
  if (!isExports(node.left)) return [];
  if (!t.isObjectExpression(node.right)) return [undefined];
  return node.right.properties.map((each) => (t.isSpreadElement(each) ? undefined : readKey(each.key, each)));
}

function readImportedName(specifier: t.ImportDeclaration["specifiers"][number]): string {
  if (t.isImportSpecifier(specifier)) return readName(specifier.imported);
  return t.isImportDefaultSpecifier(specifier) ? "default" : "*";
}

function readName(node: t.Identifier | t.StringLiteral): string {
  return node.type === "Identifier" ? node.name : node.value;
}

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
    if (node.type !== "Identifier" && node.type !== "JSXIdentifier") return;
    if (!names.includes(node.name) || !node.loc || !parent) return;
    const isAssigned = t.isAssignmentExpression(parent) && parent.left === node;
    if (!isAssigned && !t.isReferenced(node, parent, grandparent)) return;
    found.uses.push({ name: node.name, line: node.loc.start.line, column: node.loc.start.column + 1 });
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

function readKey(key: t.Node, owner: t.Node): string | undefined {
  if (t.isStringLiteral(key)) return key.value;
  return t.isIdentifier(key) && !("computed" in owner && owner.computed) ? key.name : undefined;
}

function containsLine(node: t.Node | undefined, line: number): boolean {
  return node?.loc != null && node.loc.start.line <= line && line <= node.loc.end.line;
}

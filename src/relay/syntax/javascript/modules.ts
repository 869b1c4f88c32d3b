import * as t from "@babel/types";
import type { Statement, Syntax } from "../reader.ts";
import { readKey } from "./names.ts";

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
    const names = node.specifiers.map((each) => ({
      imported: t.isImportSpecifier(each)
        ? readName(each.imported)
        : t.isImportDefaultSpecifier(each)
          ? "default"
          : "*",
      local: each.local.name,
    }));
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
  return (
    node.type === "VariableDeclaration" &&
    node.declarations.every(({ init }) => findRequiredSpecifier(init) !== undefined)
  );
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

function readName(node: t.Identifier | t.StringLiteral): string {
  return node.type === "Identifier" ? node.name : node.value;
}

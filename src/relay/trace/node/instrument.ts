import type { Function as FunctionNode, Node, Program, Statement } from "@babel/types";
import {
  endOffset,
  isFunction,
  listBoundNames,
  listChildren,
  sliceNode,
  startOffset,
} from "../../syntax/javascript/tree.ts";
import type { FunctionRecord } from "../format.ts";
import { encodeSite, type SiteKind } from "../site.ts";
import { nameFunction } from "./function-names.ts";
import { Insertions, RECORDER } from "./insertions.ts";
import type { SourcePositions } from "./source-positions.ts";

const CALL = "$dj";
const MUTATORS = /^(?:push|unshift|splice|pop|shift|sort|reverse|fill|add|set|delete|clear|append)$/;
/** Compilers' own variables. */
const TEMPORARY = /^_[a-z]\d?$|^__vi|^_(?:this|ref)\d*$/;
const NO_PROBE = /Declaration$|^EmptyStatement$/;
const EXPORT_CALL = /^(?:\w*export\w*\(|Object\.defineProperty\(\w*export)/;
const EXPORT_GETTER = /^(?:\{\s*(?:try\s*\{\s*)?return )?[\w$.]+[;\s]*(?:\}\s*catch\s*\{\}\s*)?\}?$/;
const PLAIN_TARGET = /^[\w$.#[\]'"]{1,50}$/;

/** The function that a node is in. `top` is a file's own statements, and `none` code that is left alone. */
type Scope = "top" | "none" | { isTest: boolean };

export interface Instrumented {
  insertions: Insertions;
  functions: FunctionRecord[];
}

/** Adds calls of the recorder to each of the project's functions. `prefix` makes their keys unique in a run. */
export function instrument(program: Program, code: string, origins: SourcePositions, prefix: string): Instrumented {
  const instrumenter = new Instrumenter(code, origins, prefix);
  instrumenter.visit(program, "top");
  return instrumenter;
}

class Instrumenter implements Instrumented {
  readonly insertions = new Insertions();
  readonly functions: FunctionRecord[] = [];
  readonly #code: string;
  readonly #origins: SourcePositions;
  readonly #prefix: string;
  readonly #parents: Node[] = [];
  readonly #sitesOnLine = new Map<number, number>();

  constructor(code: string, origins: SourcePositions, prefix: string) {
    this.#code = code;
    this.#origins = origins;
    this.#prefix = prefix;
  }

  visit(node: Node, scope: Scope): void {
    if (isFunction(node)) {
      // A method's computed key runs in the function around it.
      if ("key" in node) this.visit(node.key, scope);
      this.#visitFunction(node);
    } else this.#visitOther(node, scope);
  }

  #visitOther(node: Node, scope: Scope): void {
    this.#parents.push(node);
    const close = typeof scope === "object" ? this.#open(node, scope.isTest) : undefined;
    const list = listStatements(node);
    // A field's initialiser and a static block run apart from the function around the class.
    const inner = /^(?:Class(?:Private)?Property|StaticBlock)$/.test(node.type) ? "none" : scope;
    if (node.type === "SwitchCase" && node.test) this.visit(node.test, scope);
    if (list) this.#visitList(list, findListStart(node), inner);
    else for (const child of listChildren(node)) this.#visitChild(node, child, inner);
    if (close) this.insertions.add(endOffset(node), close);
    this.#parents.pop();
  }

  #visitChild(parent: Node, child: Node, scope: Scope): void {
    const [open, close] = typeof scope === "object" ? this.#wrapChild(parent, child, scope) : [];
    if (open) this.insertions.add(startOffset(child), open);
    this.visit(child, scope);
    if (close) this.insertions.add(endOffset(child), close);
  }

  /** A probe goes at the end of the statement before, so that the columns of its own line do not move. */
  #visitList(statements: Node[], start: number | undefined, scope: Scope): void {
    let at = start;
    for (const statement of statements) {
      const probe = this.#probe(statement, scope);
      if (probe) this.insertions.add(at ?? startOffset(statement), `;${probe}`);
      this.visit(statement, scope);
      const writes = this.#reportWrites(statement, scope);
      if (writes) this.insertions.add(endOffset(statement), `;${writes}`);
      at = endOffset(statement);
    }
  }

  #visitFunction(node: FunctionNode): void {
    const place = this.#isExportGetter(node) ? undefined : this.#origins.findFunction(node);
    const name = nameFunction(node, this.#parents, this.#code);
    const { body } = node;
    const isConstructor = node.type === "ClassMethod" && node.kind === "constructor";
    this.#parents.push(node);
    for (const param of node.params) this.visit(param, "none");
    if (!place || (body.type === "BlockStatement" ? hasClashingNames(body.body) : this.#holdsSnapshot(node))) {
      this.visit(body, this.#origins.isWrapper(node) ? "top" : "none");
      this.#parents.pop();
      return;
    }

    const { isTest, ...where } = place;
    const key = `${isTest ? "t" : "f"}${this.#prefix}${this.functions.length}`;
    const params = node.params.flatMap(listBoundNames);
    this.functions.push({ key, name, params, ...where });
    // In a constructor, `this` throws until `super` has been called.
    const hasSelf = node.type !== "ArrowFunctionExpression" && !isConstructor && /\bthis\b/.test(this.#text(body));
    const enter = `const ${CALL}=${RECORDER}.enter("${key}",[${params}]${hasSelf ? ",this" : ""});try{`;
    const exit = `}catch(${CALL}e){throw ${CALL}.fail(${CALL}e)}finally{${CALL}.exit()}`;
    const scope = { isTest };
    if (body.type === "BlockStatement") {
      const start = findListStart(body) ?? 0;
      this.insertions.add(start, `;${enter}`);
      this.#visitList(body.body, start, scope);
      this.insertions.add(endOffset(body) - 1, `${isConstructor ? `;${CALL}.ret(this)` : ""}${exit}`);
    } else {
      this.insertions.add(startOffset(body), `{${enter}${this.#probe(body, scope)}return ${CALL}.ret((`);
      this.visit(body, scope);
      this.insertions.add(endOffset(body), `))${exit}}`);
    }
    this.#parents.pop();
  }

  /** Compilers turn each export into a function that reads it. */
  #isExportGetter(node: FunctionNode): boolean {
    const call = this.#parents.slice(-3).find(({ type }) => type === "CallExpression");
    return (
      node.params.length === 0 &&
      call !== undefined &&
      EXPORT_CALL.test(this.#text(call).slice(0, 50)) &&
      EXPORT_GETTER.test(this.#text(node.body))
    );
  }

  /** Inserts the start of a wrapper around `await` or `yield`, and returns the text that closes it. */
  #open(node: Node, isTest: boolean): string | undefined {
    if (node.type !== "AwaitExpression" && node.type !== "YieldExpression") return undefined;
    if (isTest && this.#holdsSnapshot(node)) return undefined;
    this.insertions.add(startOffset(node), `${CALL}.resume(`);
    return node.argument ? ")" : ` ${CALL}.pause())`;
  }

  #wrapChild(parent: Node, child: Node, scope: { isTest: boolean }): [string, string] | [] {
    if (isBranchBody(parent, child)) {
      const variables = this.#reportLoopVariables(parent, scope);
      if (child.type === "BlockStatement") return variables ? [`{${variables}`, "}"] : [];
      return [`{${variables}${this.#probe(child, scope)}`, `;${this.#reportWrites(child, scope)}}`];
    }
    const isAwaited = parent.type === "AwaitExpression" || parent.type === "YieldExpression";
    if (isAwaited || (parent.type === "ForOfStatement" && parent.await && parent.right === child)) {
      return scope.isTest && this.#holdsSnapshot(parent) ? [] : [`${CALL}.pause((`, "))"];
    }
    if (scope.isTest) return [];
    if (parent.type === "ReturnStatement") return [`${CALL}.ret((`, "))"];
    if ("test" in parent && parent.test === child) {
      const site = this.#site(child, "false");
      return site ? [`${CALL}.test(${site},(`, "))"] : [];
    }
    if (parent.type === "LogicalExpression" && parent.right === child) {
      const site = this.#site(child, "operand");
      return site ? [`(${CALL}.at(${site}),`, ")"] : [];
    }
    if (parent.type === "ExpressionStatement" && child.type === "AssignmentExpression") {
      const target = this.#text(child.left);
      const isMember = child.left.type === "MemberExpression" && PLAIN_TARGET.test(target);
      return isMember ? [`${CALL}.set(${JSON.stringify(target)},`, ")"] : [];
    }
    return [];
  }

  #probe(node: Node, scope: Scope): string {
    if (scope === "none" || (NO_PROBE.test(node.type) && node.type !== "VariableDeclaration")) return "";
    const site = this.#site(node, "statement");
    if (!site) return "";
    if (scope !== "top") return `${CALL}.${scope.isTest ? "statement" : "at"}(${site});`;
    // A file that runs no function of its own still needs a key, by which its path is known.
    const file = this.#origins.find(startOffset(node))?.file ?? "";
    const key = `m${this.#prefix}${this.#origins.indexOf(file)}`;
    if (!this.functions.some((each) => each.key === key)) {
      this.functions.push({ key, file, name: "(top level)", line: 0, endLine: 0, params: [] });
    }
    return `${RECORDER}.top("${key}",${site});`;
  }

  /** Reads a statement's variables after it has run, which leaves the names of functions assigned to them alone. */
  #reportWrites(statement: Node, scope: Scope): string {
    if (typeof scope !== "object") return "";
    if (statement.type === "VariableDeclaration") {
      return this.#report(statement.declarations.flatMap(({ id, init }) => (init ? listBoundNames(id) : [])));
    }
    const node = statement.type === "ExpressionStatement" ? statement.expression : undefined;
    if (node?.type === "AssignmentExpression") return this.#report(listBoundNames(node.left));
    if (node?.type === "UpdateExpression" && node.argument.type === "Identifier") {
      return this.#report([node.argument.name]);
    }
    if (node?.type !== "CallExpression" || node.callee.type !== "MemberExpression") return "";
    const { object, property } = node.callee;
    return object.type === "Identifier" && MUTATORS.test(this.#text(property)) ? this.#report([object.name]) : "";
  }

  /** A loop with no condition has no site of its own for each round, so it gets one here. */
  #reportLoopVariables(loop: Node, scope: { isTest: boolean }): string {
    const head = loop.type === "ForStatement" ? loop.init : "left" in loop ? loop.left : undefined;
    if (head?.type !== "VariableDeclaration") return "";
    const round = loop.type === "ForStatement" || scope.isTest ? "" : this.#probe(loop, scope);
    return round + this.#report(head.declarations.flatMap(({ id }) => listBoundNames(id)));
  }

  #report(names: string[]): string {
    return names.map((name) => (TEMPORARY.test(name) ? "" : `${CALL}.set("${name}",${name});`)).join("");
  }

  #site(node: Node, kind: SiteKind): number | undefined {
    const line = this.#origins.find(startOffset(node), endOffset(node))?.line;
    if (line === undefined) return undefined;
    const ordinal = this.#sitesOnLine.get(line) ?? 0;
    this.#sitesOnLine.set(line, ordinal + 1);
    return encodeSite(line, ordinal, kind);
  }

  /** A runner writes a new inline snapshot at the column that a stack trace gives, so that column must not move. */
  #holdsSnapshot(node: Node): boolean {
    return this.#text(node).includes("InlineSnapshot");
  }

  #text(node: Node): string {
    return sliceNode(this.#code, node);
  }
}

function listStatements(node: Node): Node[] | undefined {
  if (node.type === "SwitchCase") return node.consequent;
  return node.type === "Program" || node.type === "BlockStatement" || node.type === "StaticBlock"
    ? node.body
    : undefined;
}

/** Where a first statement can go in a block or a file: after any directive, such as "use strict". */
function findListStart(node: Node): number | undefined {
  const directive = "directives" in node ? node.directives.at(-1) : undefined;
  if (directive) return endOffset(directive);
  return node.type === "BlockStatement" ? startOffset(node) + 1 : undefined;
}

function isBranchBody(parent: Node, child: Node): boolean {
  if (parent.type === "IfStatement") return child !== parent.test;
  return /^(?:For|While|DoWhile)/.test(parent.type) && "body" in parent && parent.body === child;
}

/** A function's body may declare one name twice, with `function` and `var`. The `try` block around it may not. */
function hasClashingNames(body: Statement[]): boolean {
  const declared = body.flatMap((each) => (each.type === "FunctionDeclaration" ? (each.id?.name ?? []) : []));
  const bindsOne = (node: Node): boolean =>
    node.type === "VariableDeclaration" && node.kind === "var"
      ? node.declarations.some(({ id }) => listBoundNames(id).some((name) => declared.includes(name)))
      : !isFunction(node) && listChildren(node).some(bindsOne);
  return declared.length > 0 && (new Set(declared).size < declared.length || body.some(bindsOne));
}

import {
  createScanner,
  type JSONPath,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { Failure } from "../core/failure.ts";

// The library's own `modify` reformats the neighbours of what it changes and drops their comments. Here an insertion
// only adds characters, and removing that member takes the same ones out again.

/** Sets a value, or with undefined removes it. An index that a list does not have appends to it. */
export type Edit = [path: JSONPath, value: unknown];

/** Empty text is `{}`. The failure starts with `subject`, and gives a line's number but not its text, which may be secret. */
export function parseJsonc(text: string, subject: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (!errors[0]) return value === undefined ? {} : value;
  const [problem, line] = [printParseErrorCode(errors[0].error), text.slice(0, errors[0].offset).split("\n").length];
  throw new Failure("invalid_argument", `${subject} is not valid JSON: ${problem} on line ${line}.`);
}

/** Changes one setting in JSON text, in the text's own style. */
export function applyEdit(text: string, [path, value]: Edit): string {
  const root = parseTree(text);
  if (value === undefined) {
    const node = nodeAt(root, path);
    return node ? removeMember(text, node.parent?.type === "property" ? node.parent : node) : text;
  }
  if (!root) {
    const eol = detectLineEnd(text);
    return applyEdit(`${text}${/[^\n]$/.test(text) ? eol : ""}{}${eol}`, [path, value]);
  }

  let node = root;
  for (const [depth, step] of path.entries()) {
    const child = nodeAt(node, [step]);
    if (!child) return insertMember(text, node, step, wrapInPath(path.slice(depth + 1), value));
    node = child;
  }
  const layout = isOnOwnLine(text, node.parent?.type === "property" ? node.parent : node);
  const written = layout ? formatMultiline(text, value, indentAt(text, node.offset)) : JSON.stringify(value);
  return text.slice(0, node.offset) + written + text.slice(endOffset(node));
}

/** Of two members with one name this finds the last, as every reader of JSON does. */
export function nodeAt(root: Node | undefined, path: JSONPath): Node | undefined {
  return path.reduce((node, step) => {
    if (typeof step === "number") return node?.type === "array" ? node.children?.[step] : undefined;
    const members = node?.type === "object" ? node.children : undefined;
    return members?.findLast(({ children }) => children?.[0]?.value === step)?.children?.[1];
  }, root);
}

export function detectLineEnd(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

function wrapInPath(path: JSONPath, value: unknown): unknown {
  return path.reduceRight((inner, step) => (typeof step === "number" ? [inner] : { [step]: inner }), value);
}

function insertMember(text: string, parent: Node, step: string | number, value: unknown): string {
  const last = parent.children?.at(-1);
  const comma = last && commaAfter(text, endOffset(last));
  const end = comma === undefined ? (last ? endOffset(last) : parent.offset + 1) : comma + 1;
  const before = text.slice(0, end) + (last && comma === undefined ? "," : "");
  const trailing = comma === undefined ? "" : ",";
  const name = typeof step === "string" ? `${JSON.stringify(step)}:` : "";

  const isMultiline = last ? isOnOwnLine(text, last) : !parent.parent || isOnOwnLine(text, parent.parent);
  if (!isMultiline) {
    const space = /": /.test(text) ? " " : "";
    return `${before}${last ? space : ""}${name && name + space}${JSON.stringify(value)}${trailing}${text.slice(end)}`;
  }

  // A comment at the end of a line stays with what it is about.
  const [comments = ""] = /^(?:[ \t]*(?:\/\/[^\r\n]*|\/\*.*?\*\/))*/s.exec(text.slice(end)) ?? [];
  const after = text.slice(end + comments.length);
  const eol = detectLineEnd(text);
  const outer = indentAt(text, parent.offset);
  const indent = last ? indentAt(text, last.offset) : outer + indentUnit(text);
  const closing = last || /^[ \t]*\r?\n/.test(after) ? "" : eol + outer;
  const member = `${name && `${name} `}${formatMultiline(text, value, indent)}`;
  return `${before}${comments}${eol}${indent}${member}${trailing}${closing}${after}`;
}

function removeMember(text: string, member: Node): string {
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const own = commaAfter(text, endOffset(member));
  const earlier = own === undefined && previous ? commaAfter(text, endOffset(previous)) : undefined;
  const before = textBetween(text, 0, member.offset, earlier);
  const after = textBetween(text, endOffset(member), text.length, own);

  const lineStart = before.lastIndexOf("\n");
  if (lineStart < 0 || before.slice(lineStart).trim()) return before.replace(/ $/, "") + after;
  const above = before.slice(0, lineStart).replace(/\r$/, "");
  const canJoin = /^[ \t]*\r?\n/.test(after) || (/^[ \t]*[}\]]/.test(after) && !endsInLineComment(above));
  return canJoin ? above + after : before + after.replace(/^[ \t]+/, "");
}

function textBetween(text: string, start: number, end: number, skipped: number | undefined): string {
  return skipped === undefined ? text.slice(start, end) : text.slice(start, skipped) + text.slice(skipped + 1, end);
}

function endsInLineComment(text: string): boolean {
  const scanner = createScanner(text);
  do scanner.scan();
  while (scanner.getPosition() < text.length);
  return text.startsWith("//", scanner.getTokenOffset());
}

function commaAfter(text: string, offset: number): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function formatMultiline(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll("\n", detectLineEnd(text) + indent);
}

function indentUnit(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}

function lineBefore(text: string, offset: number): string {
  return text.slice(text.lastIndexOf("\n", offset) + 1, offset);
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(lineBefore(text, offset))?.[0] ?? "";
}

function isOnOwnLine(text: string, node: Node): boolean {
  return lineBefore(text, node.offset).trim() === "";
}

function endOffset(node: Node): number {
  return node.offset + node.length;
}

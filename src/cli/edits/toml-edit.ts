import type { JSONPath } from "jsonc-parser";
import { parse } from "smol-toml";
import { detectLineEnd, type Edit } from "../../client/jsonc-edit.ts";
import { Failure } from "../../core/failure.ts";
import { appendBlock, removeBlock } from "./edit-file.ts";

// smol-toml keeps no positions or comments, so the text is split into statements and only the edited ones change.
// @decimalturn/toml-patch is no substitute: it drops a comment next to a removed table, and trims other lines.

/** A table's header or a `key = value`, as whole lines. */
interface Statement {
  path: string[];
  start: number;
  end: number;
  /** A header has none. */
  valueStart: number | undefined;
}

const KEY = /^\s*(?<header>\[\[?)?(?<key>(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'=\]])+)(?:=[ \t]*)?/;

/** `text` must be valid TOML. */
export function applyTomlEdit(text: string, [path, value]: Edit): string {
  const statements = splitStatements(text);
  if (value === undefined) return removeStatements(text, statements, path);

  const holder = statements.find((each) => each.valueStart !== undefined && startsWith(path, each.path));
  if (holder) return replaceValue(text, holder, path, value);
  if (isTable(value) && !statements.some((each) => startsWith(each.path, path))) {
    return appendBlock(text, [`[${formatKey(path)}]`, ...formatPairs(value)].join("\n"));
  }

  const [table] = statements
    .filter((each) => each.valueStart === undefined && startsWith(path, each.path))
    .toSorted((a, b) => b.path.length - a.path.length);
  const line = `${formatKey(path.slice(table?.path.length))} = ${formatValue(value)}`;
  const eol = detectLineEnd(text);
  return table ? text.slice(0, table.end) + eol + line + text.slice(table.end) : line + eol + text;
}

function replaceValue(text: string, holder: Statement, path: JSONPath, value: unknown): string {
  const { valueStart = 0, end } = holder;
  if (holder.path.length === 1 && path.length > 1) throw inlineTableFailure(holder);
  const old = text.slice(valueStart, end);
  const comment = [...old.matchAll(/[ \t]*#/g)].find(({ index }) => parses(`a = ${old.slice(0, index)}`));
  const merged = merge(parse(`a = ${old}`).a, path.slice(holder.path.length), value);
  return text.slice(0, valueStart) + formatValue(merged) + text.slice(valueStart + (comment?.index ?? old.length));
}

function removeStatements(text: string, statements: Statement[], path: JSONPath): string {
  const first = statements.findIndex((each) => startsWith(each.path, path));
  const rest = statements.slice(first);
  const firstUnrelated = rest.findIndex((each) => !startsWith(each.path, path));
  const [head, last] = [statements[first], firstUnrelated < 0 ? rest.at(-1) : rest[firstUnrelated - 1]];
  if (head && last) return removeBlock(text, head.start, last.end);

  const holder = statements.find((each) => each.valueStart !== undefined && startsWith(path, each.path));
  if (holder) throw inlineTableFailure(holder);
  return text;
}

function splitStatements(text: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  let pending: number | undefined;
  for (const { 0: line, index } of text.matchAll(/[^\r\n]+/g)) {
    if (pending === undefined && /^\s*(?:#|$)/.test(line)) continue;
    const [start, end] = [pending ?? index, index + line.length];
    // A list or string may span lines, and hold what looks like a header.
    pending = parses(text.slice(start, end)) ? undefined : start;
    if (pending !== undefined) continue;

    const match = KEY.exec(text.slice(start, end));
    const names = listKeyNames(parse(`${match?.groups?.key} = 0`));
    if (match?.groups?.header) table = names;
    const valueStart = match?.groups?.header ? undefined : start + (match?.[0].length ?? 0);
    statements.push({ path: valueStart === undefined ? table : [...table, ...names], start, end, valueStart });
  }
  return statements;
}

function listKeyNames(value: unknown): string[] {
  const [entry] = isTable(value) ? Object.entries(value) : [];
  return entry ? [entry[0], ...listKeyNames(entry[1])] : [];
}

function merge(old: unknown, [name, ...rest]: JSONPath, value: unknown): unknown {
  if (name === undefined) return value;
  const table = isTable(old) ? old : {};
  return { ...table, [name]: merge(table[name], rest, value) };
}

function formatValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(formatValue).join(", ")}]`;
  return isTable(value) ? `{ ${formatPairs(value).join(", ")} }` : JSON.stringify(value);
}

function formatPairs(table: Record<string, unknown>): string[] {
  return Object.entries(table).map(([name, value]) => `${formatKey([name])} = ${formatValue(value)}`);
}

function formatKey(path: JSONPath): string {
  return path.map((name) => (/^[\w-]+$/.test(String(name)) ? name : JSON.stringify(name))).join(".");
}

function parses(text: string): boolean {
  try {
    parse(text, { integersAsBigInt: "asNeeded" });
    return true;
  } catch {
    return false;
  }
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function startsWith(path: JSONPath, prefix: JSONPath): boolean {
  return prefix.every((name, at) => path[at] === name);
}

function inlineTableFailure({ path }: Statement): Failure {
  return new Failure("unsupported", `Its ${formatKey(path)} is an inline table, which only a rewrite could change.`);
}

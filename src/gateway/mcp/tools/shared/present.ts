import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Image } from "../../../../core/protocol/browser.ts";
import { printable, printableAsSaved, shorten } from "../../../../core/text/printable.ts";

/** 4,000 tokens, at four characters each. */
export const ANSWER_CHARS = 16_000;

/** Under this key an answer carries its pictures. As a symbol, it can never reach the text or the structure. */
export const IMAGES = Symbol("images");

export type Answer = Record<string, unknown> & { [IMAGES]?: Image[] | undefined };

type Value = string | number | boolean | null | Value[] | Fields;
interface Fields {
  [name: string]: Value;
}

interface Limits {
  chars: number;
  items: number;
}

const UNLIMITED: Limits = { chars: Number.POSITIVE_INFINITY, items: Number.POSITIVE_INFINITY };
const FEWEST_CHARS = 200;
/** Tools budget their own answers. These apply, in turn, only to one that is too long all the same. */
const TIGHTER: Limits[] = [
  { chars: 4_000, items: 20 },
  { chars: 2_500, items: 10 },
  { chars: 1_000, items: 5 },
  { chars: 500, items: 5 },
  { chars: FEWEST_CHARS, items: 3 },
];

/** These must match a file as it is saved. */
const VERBATIM = /(?:^|\.)(?:old_string|new_string|unified_diff|diff)$/;

/**
 * The journal's tools write their text as JSON, which debug-recorder-mcp's users parse. A `page` keeps every item and
 * shortens only texts. An `export` is exactly as it was stored.
 */
export type Form = "outline" | "page" | "export";

/** Some clients show a model only the text and others only the structure, so both carry the whole answer. */
export function present(answer: Answer, form: Form = "outline"): CallToolResult {
  if (form === "export") return buildResult(JSON.stringify(answer), answer);
  const render = (fields: Fields): string => (form === "outline" ? outline(fields).join("\n") : JSON.stringify(fields));
  let fields = cleanAndCut(answer, UNLIMITED);
  let text = render(fields);
  for (const limits of TIGHTER) {
    if (text.length <= ANSWER_CHARS && JSON.stringify(fields).length <= ANSWER_CHARS) break;
    fields = cleanAndCut(answer, form === "page" ? { ...UNLIMITED, chars: limits.chars } : limits);
    text = render(fields);
  }
  return buildResult(text, fields, answer[IMAGES]);
}

/** The least room that these fields can take on a page. */
export function measureShortest(fields: object): number {
  const { cut: _, ...shortest } = cleanAndCut(fields, { ...UNLIMITED, chars: FEWEST_CHARS });
  return JSON.stringify(shortest).length + 1;
}

function buildResult(text: string, structuredContent: Record<string, unknown>, images: Image[] = []): CallToolResult {
  const pictures = images.map((image) => ({ type: "image" as const, ...image }));
  return { content: [{ type: "text", text }, ...pictures], structuredContent };
}

function cleanAndCut(answer: object, limits: Limits): Fields {
  const cut = new Set<string>();

  const cleanFields = (object: object, prefix: string): Fields =>
    Object.fromEntries(
      Object.entries(object).flatMap(([name, value]) =>
        value === undefined ? [] : [[printable(name).replaceAll("\n", " "), clean(value, prefix + name)]],
      ),
    );

  const clean = (value: unknown, path: string): Value => {
    if (typeof value === "string") {
      const text = VERBATIM.test(path) ? printableAsSaved(value) : printable(value);
      // A tool bounds its own Markdown, and a part of it would be of no use.
      if (path === "markdown") return text;
      if (text.length > limits.chars) cut.add(path);
      return shorten(text, limits.chars);
    }
    if (Array.isArray(value)) {
      if (value.length > limits.items) cut.add(path);
      return value.slice(0, limits.items).map((item) => clean(item, path));
    }
    if (typeof value === "object" && value !== null) return cleanFields(value, `${path}.`);
    return typeof value === "number" || typeof value === "boolean" ? value : null;
  };

  const fields = cleanFields(answer, "");
  if (cut.size > 0) fields.cut = `Shortened to fit the answer: ${[...cut].join(", ")}.`;
  return fields;
}

/** YAML-like. Text of several lines is indented under its label, so it can never pose as another field. */
function outline(value: Value): string[] {
  if (Array.isArray(value)) {
    return value.flatMap((item) => outline(item).map((line, index) => (index === 0 ? `- ${line}` : `  ${line}`)));
  }
  if (typeof value === "object" && value !== null) return Object.entries(value).flatMap(outlineField);
  if (typeof value === "string" && value.includes("\n")) return ["|", ...indent(value.split("\n"))];
  return [String(value)];
}

function outlineField([name, value]: [string, Value]): string[] {
  const [first = Array.isArray(value) ? "[]" : "{}", ...rest] = outline(value);
  const isNested = typeof value === "object" && value !== null && Object.keys(value).length > 0;
  return isNested ? [`${name}:`, ...indent([first, ...rest])] : [`${name}: ${first}`, ...rest];
}

function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

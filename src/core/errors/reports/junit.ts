import { toCleanLines, writeFailure } from "./failure-block.ts";

/** Node leaves `>` unescaped in an attribute, so a tag is read by its quotes. */
const ATTRIBUTES = /(?:\s+[\w:-]+="[^"]*")*\s*/.source;
/** What a test printed, which Vitest puts first. */
const CAPTURED = /(?:<system-\w+>[^<]*<\/system-\w+>\s*){0,2}/.source;
const FAILED_CASE = new RegExp(
  `^(?<attributes>${ATTRIBUTES})>\\s*${CAPTURED}<(?:failure|error)${ATTRIBUTES}>(?<body>[^<]*)`,
);
const ATTRIBUTE = /\s(?<name>name|classname)="(?<value>[^"]*)"/g;
const CHARACTER_DATA = /<!\[CDATA\[(?<data>(?:(?!<!\[CDATA\[).)*?)\]\]>/gs;
const ENTITY = /&(?:#x(?<hex>[\da-f]{1,5})|#(?<decimal>\d{1,6})|(?<name>lt|gt|amp|quot|apos));/gi;
const NAMED: Partial<Record<string, string>> = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };

const BY_PYTEST = /^E {3}/m;
const BY_JAVASCRIPT = /\.[cm]?[jt]sx?(?::\d+:\d+|\))|\(node:\w|ERR_TEST_FAILURE/;
/** Vitest's `classname` is the file, and Node's is a constant. */
const NOT_A_SUITE = /^test$|\.[cm]?[jt]sx?$/;

/** JUnit's XML, whose failures hold what each runner would have printed. */
export function expandJunit(lines: readonly string[]): readonly string[] {
  const hasCase = (line: string): boolean => line.includes("<testcase ");
  const start = lines.findIndex(hasCase);
  if (start < 0) return lines;
  const closing = lines.findLastIndex((line) => line.includes("</testsuite"));
  const end = closing < start ? lines.length : closing + 1;
  const xml = lines.slice(start, end).join("\n");
  const escaped = xml.replace(CHARACTER_DATA, (_, data: string) => data.replace(/[&<]/g, escapeCharacter));
  const failures = escaped.split("<testcase").slice(1).flatMap(writeCase);
  return failures.length > 0 ? [...lines.slice(0, start), ...failures, ...lines.slice(end)] : lines;
}

function writeCase(element: string): string[] {
  const { attributes = "", body } = FAILED_CASE.exec(element)?.groups ?? {};
  if (!body) return [];
  const values = new Map([...attributes.matchAll(ATTRIBUTE)].map(([, name, value = ""]) => [name, decode(value)]));
  const [name = "", owner = ""] = [values.get("name"), values.get("classname")];
  const error = decode(body);
  if (BY_PYTEST.test(error)) {
    const classes = owner.split(".").filter((part) => /^[A-Z]/.test(part));
    return toCleanLines(`___ ${[...classes, name].join(".")} ___\n${error}\n=== end of report ===`);
  }
  if (!BY_JAVASCRIPT.test(error)) return toCleanLines(`${error}\n`);
  return writeFailure(NOT_A_SUITE.test(owner) || name.startsWith(owner) ? name : `${owner} > ${name}`, error);
}

function escapeCharacter(character: string): string {
  return `&#${character.charCodeAt(0)};`;
}

function decode(text: string): string {
  return text.replace(ENTITY, (entity: string, hex?: string, decimal?: string, name?: string) =>
    name ? (NAMED[name] ?? entity) : String.fromCodePoint(hex ? Number.parseInt(hex, 16) : Number(decimal)),
  );
}

// Reads source as text, the same way for JavaScript and Python. It only weighs evidence, so it need not be exact.

const MAX_LINES = 30;
const LINE_CHARS = 400;
const TEXT = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|\/\/.*|(?:^|\s)#\s.*/g;
const NAME = /(?<![.\w$])[\p{ID_Start}$_][\p{ID_Continue}$]*(?:(?<=\b(?:self|this))\.\w+)?/gu;
const ASSERTION =
  /^\s*(?:await |return |with )?(?:(?:\w+\.)*(?:assert(?:[A-Z_]\w*)?|expect(?:[A-Z_]\w*)?|raises|warns|should)\b(?!\s*=)|s?s?t\d?\.(?!test|plan|after|before|teardown|end|mock)\w+\()|\.should\b/;
const TARGETS =
  /^\s*(?:(?:const|let|var|for|with .* as|def|class|(?:async )?function)\b\s*\(?)?(?<names>.*?)(?:[-+*/|&?]*=(?![=>])| of | in |\(|:$)/;
const NOT_VARIABLES = new Set(
  "const let var for await async new return if in of is not and or def with as lambda function assert expect self this t True False None true false null undefined".split(
    " ",
  ),
);

/** The statement that starts at a line, on as many lines as it takes. */
export function readStatement(lines: string[] | undefined, line: number): string {
  const taken: string[] = [];
  let depth = 0;
  for (const whole of lines?.slice(line - 1, line - 1 + MAX_LINES) ?? []) {
    const text = whole.slice(0, LINE_CHARS);
    if (taken.length > 0 && depth <= 0 && !/^\s*[.?:]/.test(text) && !/[\\=+&|]$/.test(taken.at(-1) ?? "")) break;
    taken.push(text);
    const bare = text.replace(TEXT, "");
    depth += (bare.match(/[([{]/g)?.length ?? 0) - (bare.match(/[)\]}]/g)?.length ?? 0);
  }
  return taken.join("\n");
}

/** Of a statement that opens a block, only the part before that block. */
export function readHead(lines: string[] | undefined, line: number): string {
  const statement = readStatement(lines, line);
  const end = statement.search(/(?:\)|=>|\b(?:else|try|do)) *\{$/m);
  return end < 0 ? statement : statement.slice(0, statement.indexOf("{", end) + 1);
}

export function isAssertion(statement: string): boolean {
  return ASSERTION.test(statement.split("\n", 1)[0] ?? "");
}

/** The variables that a statement mentions, without the names of members. */
export function listVariables(statement: string): string[] {
  return (statement.replace(TEXT, " ").match(NAME) ?? []).filter((name) => !NOT_VARIABLES.has(name));
}

/** The variables that it assigns to or calls a method of. */
export function listChanged(statement: string): string[] {
  return listVariables(TARGETS.exec(statement.split("\n", 1)[0] ?? "")?.groups?.names ?? "");
}

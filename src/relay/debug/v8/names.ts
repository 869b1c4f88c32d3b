import { parseScript, walk } from "../../syntax/javascript/tree.ts";
import type { Position } from "./protocol.ts";
import type { Range, SourceMap } from "./source-map.ts";

const IDENTIFIER = /[\p{ID_Start}$_][\p{ID_Continue}$]*/uy;
const STRING_OR_BRACKET = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[([{}\])]/g;
/** A function's name is this near its parameters, as in `name=async(`. */
const NAME_REACH = 12;

interface Renaming extends Position {
  generated: string;
  original: string;
}

/** What Vite, esbuild, Babel and tsc call an imported module. */
const MODULE = String.raw`(?:__vi\w*import_\d+__|import_\w+|_[A-Za-z]\w*|\w+_\d+)`;

/**
 * The original names of what a minifier or bundler renamed. A source map gives only the original name at a position, so
 * the generated name is read from the script's text.
 */
export class OriginalNames {
  readonly #map: SourceMap;
  readonly #lines: string[];
  readonly #byScope = new Map<string, Map<string, string>>();

  constructor(map: SourceMap, generated: string) {
    this.#map = map;
    this.#lines = generated.split(/\r\n|[\n\r\u2028\u2029]/);
  }

  get lineCount(): number {
    return this.#lines.length;
  }

  /** From generated names to original ones, for the variables that a scope declares. */
  listInScope(scope: Range): Map<string, string> {
    const key = JSON.stringify(scope);
    const names = this.#byScope.get(key) ?? this.#findDeclared(scope);
    this.#byScope.set(key, names);
    return names;
  }

  findFunctionName(generated: string, { lineNumber, columnNumber }: Position): string {
    const isNear = (at: Position): boolean => Math.abs(at.columnNumber - columnNumber) <= generated.length + NAME_REACH;
    const renaming = this.#listRenamings(lineNumber).find((each) => each.generated === generated && isNear(each));
    return renaming?.original ?? generated;
  }

  /** Makes an expression that uses the source's names work at `position`, going by each name's nearest use. */
  translate(expression: string, position: Position): string {
    const wanted = listExpressionNames(expression);
    const distance = ({ lineNumber, columnNumber }: Position): number =>
      Math.abs((lineNumber - position.lineNumber) * 80 + columnNumber - position.columnNumber);
    const uses = this.#lines.flatMap((_, line) =>
      this.#listRenamings(line).filter(({ original }) => wanted.has(original)),
    );
    const nearest = new Map(uses.sort((a, b) => distance(b) - distance(a)).map((use) => [use.original, use.generated]));
    const renamed = [...nearest].filter(([original, generated]) => original !== generated);
    if (renamed.length === 0) return expression;
    const values = renamed.map(([, name]) => `typeof ${name} === "undefined" ? undefined : ${name}`);
    return `((${renamed.map(([original]) => original)}) => (${expression}\n))(${values})`;
  }

  /** An inner function can reuse a short name, so the least nested use of each is the one that counts. */
  #findDeclared({ start, end }: Range): Map<string, string> {
    const best = new Map<string, { original: string; depth: number }>();
    let depth = 0;
    for (let line = start.lineNumber; line <= end.lineNumber; line++) {
      const text = this.#lines[line] ?? "";
      let from = line === start.lineNumber ? start.columnNumber : 0;
      const to = line === end.lineNumber ? end.columnNumber : text.length;
      for (const { generated, original, columnNumber } of this.#listRenamings(line)) {
        if (columnNumber < from || columnNumber >= to) continue;
        depth += countNesting(text.slice(from, columnNumber));
        from = columnNumber;
        const isOwnStart = line === start.lineNumber && columnNumber === start.columnNumber;
        const nested = depth + Number(!isOwnStart && text.startsWith("=>", columnNumber + generated.length));
        if (nested < (best.get(generated)?.depth ?? Number.POSITIVE_INFINITY))
          best.set(generated, { original, depth: nested });
      }
      depth += countNesting(text.slice(from, to));
    }
    return new Map([...best].map(([generated, { original }]) => [generated, original]));
  }

  #listRenamings(lineNumber: number): Renaming[] {
    const text = this.#lines[lineNumber] ?? "";
    return [...this.#map.listNamesOnLine(lineNumber)].flatMap(({ name, columnNumber }) => {
      IDENTIFIER.lastIndex = columnNumber;
      const generated = IDENTIFIER.exec(text)?.[0];
      const isProperty = text[columnNumber - 1] === "." && text[columnNumber - 2] !== ".";
      // An import becomes `module.name`, which renames nothing.
      const isImport = text.startsWith(`.${name}`, IDENTIFIER.lastIndex) && (generated?.length ?? 0) > 3;
      if (!generated || isProperty || isImport || !/^[\p{ID_Continue}$]+$/u.test(name)) return [];
      return [{ generated, original: name, lineNumber, columnNumber }];
    });
  }
}

/** The variables that an expression reads, and those that it declares. None, if it does not parse. */
function listExpressionNames(expression: string): Set<string> {
  const names = new Set<string>();
  // `this.#total` is an error outside its class, but one that the parser can read past.
  const program = parseScript(`(${expression}\n)`, { errorRecovery: true });
  if (!program) return names;
  walk(program, (node, ancestors) => {
    const parent = ancestors.at(-1);
    if (node.type !== "Identifier" || !parent || parent.type === "PrivateName") return;
    const key = "property" in parent ? parent.property : "key" in parent && parent.key;
    const isMemberName = key === node && !("computed" in parent && parent.computed);
    const isAssigned = parent.type === "AssignmentExpression" && parent.left === node;
    if (!isMemberName && !isAssigned) names.add(node.name);
  });
  return names;
}

function countNesting(code: string): number {
  const tokens = code.match(STRING_OR_BRACKET) ?? [];
  return (
    tokens.filter((token) => "([{".includes(token)).length - tokens.filter((token) => ")]}".includes(token)).length
  );
}

/** A compiler turns an imported `name` into `module.name`. This gives an expression the plain name back. */
export function restoreImportNames(expression: string, generated: string): string {
  const imports = [...listExpressionNames(expression)].flatMap((name) => {
    const use = new RegExp(String.raw`(?<![.\w$])(${MODULE})\.${name.replaceAll("$", "\\$")}(?![\w$])`).exec(generated);
    return use ? [{ name, module: use[1] }] : [];
  });
  if (imports.length === 0) return expression;
  const values = imports.map(
    ({ name, module }) => `(() => { try { return ${name} } catch { return ${module}.${name} } })()`,
  );
  return `((${imports.map(({ name }) => name)}) => (${expression}\n))(${values})`;
}

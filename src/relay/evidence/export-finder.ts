import { ignoreFailure } from "../../core/failure.ts";
import { escapeRegExp } from "../../core/patterns.ts";
import type { TextFile } from "../files/text-file.ts";
import { loadSyntaxReader } from "../syntax/outline.ts";
import { isSyntax, type Statement, type Syntax } from "../syntax/reader.ts";
import type { ProjectReader } from "./project-reader.ts";
import { findDeclaration, isShort } from "./search.ts";

const MAX_DEPTH = 8;
/** A package's `__init__.py` can re-export the names of hundreds of files. */
const MAX_VISITS = 400;
/** The rest of the evidence shares a deadline with this. */
const SEARCH_MS = 3_000;
const RE_EXPORTS_ALL = /\b(?:import|export) \*(?! as)|(?:exports = |\.\.\.)require\(/;
const DEFAULT_EXPORT = /^(?:export default|module\.exports =) (?:(?<alias>[\w$]+);?$)?/;

export interface Declaration {
  file: TextFile;
  line: number;
  name: string;
}

type ResolvedImport = { file: string | undefined; isModule: boolean };

/** Finds where an exported name is declared, following re-exports. */
export class ExportFinder {
  readonly #project: ProjectReader;
  readonly #parsed = new Map<string, Promise<Syntax | undefined>>();
  readonly #deadline = Date.now() + SEARCH_MS;
  #visitsLeft = 0;

  constructor(project: ProjectReader) {
    this.#project = project;
  }

  /** `names` is an export and then the members used on it, since the export may be a module. */
  find(path: string, names: string[]): Promise<Declaration | undefined> {
    this.#visitsLeft = MAX_VISITS;
    return this.#find(path, names, []);
  }

  /** Whether a file only re-exports other files' names, so that its first lines would show nothing useful. */
  async isBarrel(file: TextFile): Promise<boolean> {
    const syntax = await this.#parse(file);
    if (!syntax) return false;
    const locals = syntax.imports.flatMap(({ names }) => names.map(({ local }) => local));
    const declaresNothing = syntax.declared.every((name) => locals.includes(name) || /^__\w+__$/.test(name));
    return locals.includes("*") || (declaresNothing && (locals.length > 0 || file.path.endsWith("__init__.py")));
  }

  async #find(path: string, names: string[], visited: string[]): Promise<Declaration | undefined> {
    const [name = "default", ...members] = names;
    const key = `${path} ${name}`;
    if (visited.includes(key) || visited.length > MAX_DEPTH || this.#visitsLeft <= 0) return undefined;
    this.#visitsLeft--;
    const [file] = await this.#project.readAllowed([path]);
    if (!file) return undefined;
    const findIn = (other: string | undefined, wanted: string[]): Promise<Declaration | undefined> | undefined =>
      other === undefined ? undefined : this.#find(other, wanted, [...visited, key]);

    const line = findDeclaration(file, name, { isTopLevel: true });
    if (line) return { file, line, name };
    const alias = findAlias(file, name);
    if (typeof alias === "number") return { file, line: alias, name };
    if (alias) return findIn(path, [alias, ...members]);

    const imports = (mayReExport(file, name) ? (await this.#parse(file))?.imports : undefined) ?? [];
    for (const statement of imports) {
      const imported = statement.names.find(({ local }) => local === name)?.imported;
      if (!imported) continue;
      const target = await this.resolve(statement, imported, path);
      return findIn(target.file, target.isModule ? members : [imported, ...members]);
    }

    const whole = imports.filter((each) => each.names.some(({ local }) => local === "*"));
    if (whole.length === 0) return visited.length === 0 ? findProperty(file, name) : undefined;
    if (Date.now() > this.#deadline) return undefined;
    const targets = await Promise.all(whole.map((statement) => this.resolve(statement, "*", path)));
    const files = await this.#project.readAllowed(targets.flatMap((each) => each.file ?? []).slice(0, MAX_VISITS));
    this.#parseTogether(files.filter((each) => mayReExport(each, name)));
    const declarations = await Promise.all(files.map((each) => findIn(each.path, names)));
    const found = declarations.filter((each) => each !== undefined);
    // If two files declare the name, which one is exported depends on lists that are built at run time.
    return new Set(found.map((each) => each.file.path)).size === 1 ? found[0] : undefined;
  }

  /** The file behind one name of an import. In Python, `from shop import cart` can name a module. */
  async resolve(
    { specifier }: Pick<Statement, "specifier">,
    imported: string,
    importer: string,
  ): Promise<ResolvedImport> {
    const reader = await loadSyntaxReader(importer);
    const { file, submodules } = (await reader?.resolve(specifier, importer, this.#project)) ?? {};
    if (!file || !submodules?.includes(imported)) return { file, isModule: imported === "*" };
    // A package can hide its submodule behind a name of its own, as after `from .total import total`.
    const [packageFile] = file === importer ? [] : await this.#project.readAllowed([file]);
    if (packageFile && (await this.#parse(packageFile))?.declared.includes(imported)) return { file, isModule: false };
    const submodule = await reader?.resolve(specifier.replace(/\.?$/, ".") + imported, importer, this.#project);
    return { file: submodule?.file, isModule: true };
  }

  async #parse(file: TextFile): Promise<Syntax | undefined> {
    this.#parseTogether([file]);
    return this.#parsed.get(file.path);
  }

  /** Parsing Python starts a process, so files are parsed in batches. */
  #parseTogether(files: TextFile[]): void {
    const unparsed = files.filter(({ path }) => !this.#parsed.has(path));
    const batch = parseFiles(unparsed, this.#project).catch(ignoreFailure);
    const pick = async (at: number): Promise<Syntax | undefined> => (await batch)?.[at];
    for (const [at, { path }] of unparsed.entries()) this.#parsed.set(path, pick(at));
  }
}

/** The files must all be in one language. */
export async function parseFiles(files: TextFile[], project: ProjectReader): Promise<(Syntax | undefined)[]> {
  const reader = files[0] && (await loadSyntaxReader(files[0].path));
  const codes = files.map(({ path, lines }) => ({ path, text: lines.join("\n") }));
  return ((await reader?.parse(codes, project)) ?? []).map((parsed) => (isSyntax(parsed) ? parsed : undefined));
}

/** A cheap test of whether a file could re-export a name, which saves parsing most files. */
function mayReExport({ lines }: TextFile, name: string): boolean {
  const listed = String.raw`(?:\b(?:import|as|const|let|var) |[,({]\s*|exports\.)${escapeRegExp(name)}(?![\w$(])`;
  const text = lines.join("\n");
  return RE_EXPORTS_ALL.test(text) || new RegExp(listed).test(text);
}

/** A member of an object that the file exports, as in `module.exports = { NOT_FOUND: createError(404) }`. */
function findProperty(file: TextFile, name: string): Declaration | undefined {
  const property = new RegExp(String.raw`^\s+${escapeRegExp(name)}: (?![\w$.]+,?$)`);
  const line = file.lines.findIndex((text) => property.test(text)) + 1;
  return line > 0 && !file.path.endsWith(".py") ? { file, line, name } : undefined;
}

/** The file's own name for what it exports as `name`, or the line of a default export that has none. */
function findAlias({ lines }: TextFile, name: string): string | number | undefined {
  const renaming = new RegExp(String.raw`^export \{.*?([\w$]+) as ${escapeRegExp(name)}\b[^}]*\};?$`);
  const shortLines = lines.filter(isShort);
  const renamed = shortLines.map((line) => renaming.exec(line)?.[1]).find(Boolean);
  if (renamed || name !== "default") return renamed;
  // An object of exports, or a `require`, only lists names and defines nothing.
  const index = lines.findIndex((line) => DEFAULT_EXPORT.test(line) && !/= (?:\{|require\()/.test(line));
  return index < 0 ? undefined : (DEFAULT_EXPORT.exec(lines[index] ?? "")?.groups?.alias ?? index + 1);
}

import type { Import, Outline } from "../../core/protocol/evidence.ts";
import { baseName } from "../../core/text/posix-path.ts";
import type { ProjectReader } from "../evidence/project-reader.ts";
import { type Code, isSyntax, type Statement, type SyntaxReader } from "./reader.ts";

const MAX_IMPORTS = 60;
const MAX_IMPORTED_FILES = 12;
const FEW_EXPORTS = 50;
const MAX_NAMES = 1_500;

// Loaded on first use, since a JavaScript parser is most of a megabyte.
const READERS: [RegExp, () => Promise<SyntaxReader>][] = [
  [/\.[cm]?[jt]sx?$/i, async () => (await import("./javascript/reader.ts")).javascript],
  [/\.pyi?$/i, async () => (await import("./python/reader.ts")).python],
];

export async function loadSyntaxReader(path: string): Promise<SyntaxReader | undefined> {
  return READERS.find(([extension]) => extension.test(path))?.[1]();
}

/** Undefined for a file that does not parse, or that is in another language. */
export async function buildOutline(
  code: Code,
  failedImports: string[],
  project: ProjectReader,
): Promise<Outline | undefined> {
  const reader = await loadSyntaxReader(code.path);
  const [syntax] = (await reader?.parse([code], project)) ?? [];
  if (!reader || !isSyntax(syntax)) return undefined;

  const { imports, members } = await followImports(syntax.imports.slice(0, MAX_IMPORTS), code.path, reader, project);
  for (const each of imports.filter(({ leadsTo }) => leadsTo === "nothing" || leadsTo === "unknown")) {
    const hasFailed = [baseName(each.specifier), ...each.specifier.split(".")].some((name) =>
      failedImports.includes(name),
    );
    if (hasFailed) each.corrected = await reader.correct(each.specifier, code.path, project);
  }
  const isInQuestion = ({ names, exports = [] }: Import): boolean =>
    exports.length <= FEW_EXPORTS ||
    names.some(({ imported, local }) => code.names?.some((name) => name === imported || name === local));
  const limitNames = (names: string[]): string[] => [...new Set(names)].filter(isName).slice(0, MAX_NAMES);
  return {
    path: code.path,
    system: syntax.system,
    visible: limitNames(syntax.visible),
    declared: limitNames(syntax.declared),
    members: limitNames([...syntax.members, ...members]),
    uses: syntax.uses.slice(0, MAX_NAMES),
    imports: imports.map((each) => ({
      ...each,
      exports: each.exports && isInQuestion(each) ? limitNames(each.exports) : undefined,
    })),
    importLine: syntax.importLine,
  };
}

/** Where each import leads, and what the project's files there define. `edited` stands in for what is on disk. */
export async function followImports(
  statements: Statement[],
  importer: string,
  reader: SyntaxReader,
  project: ProjectReader,
  edited: ReadonlyMap<string, string> = new Map(),
): Promise<{ imports: Import[]; members: string[] }> {
  const resolved = await Promise.all(
    statements.map(async (statement) => ({
      ...statement,
      ...(await reader.resolve(statement.specifier, importer, project)),
    })),
  );
  const paths: string[] = [];
  for (const { file } of resolved) if (file && (await loadSyntaxReader(file)) === reader) paths.push(file);
  const files = await project.readAllowed([...new Set(paths)].slice(0, MAX_IMPORTED_FILES));
  const codes = files.map(({ path, lines }) => ({ path, text: edited.get(path) ?? lines.join("\n") }));
  const parsed = codes.length > 0 ? await reader.parse(codes, project) : [];

  const imports = resolved.map(({ submodules = [], members: _, ...each }) => {
    const target = parsed[files.findIndex(({ path }) => path === each.file)];
    if (!isSyntax(target)) return each;
    return { ...each, system: target.system, exports: target.exports && [...target.exports, ...submodules] };
  });
  const defined = parsed.filter(isSyntax).flatMap(({ members, exports = [] }) => [...members, ...exports]);
  return { imports, members: [...defined, ...resolved.flatMap(({ members = [] }) => members)] };
}

function isName(text: string): boolean {
  return text.length <= 80 && !/\s/.test(text);
}

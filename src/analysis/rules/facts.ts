import type { Change } from "../../core/fixes/change.ts";
import type {
  Definition,
  Dependency,
  Ecosystem,
  Excerpt,
  Import,
  Manifest,
  Mention,
  NameFact,
  Outline,
  PackageFact,
  PathFact,
  ProgramFact,
  Source,
} from "../../core/protocol/evidence.ts";
import { pathFrom } from "../../core/text/posix-path.ts";
import { shellPath } from "../../core/text/shell.ts";
import type { Evidence } from "../evidence.ts";
import type { DebugRequest } from "../request.ts";
import type { Spelling } from "../spelling/spelling.ts";

/** An error and its evidence, with the queries that rules need. With no relay, most of them return undefined. */
export class Facts {
  readonly request: DebugRequest;
  readonly evidence: Evidence;
  readonly spelling: Spelling;
  /** The innermost of the project's own frames. */
  readonly source: Source | undefined;
  readonly outline: Outline | undefined;

  constructor(request: DebugRequest, evidence: Evidence, spelling: Spelling) {
    this.request = request;
    this.evidence = evidence;
    this.spelling = spelling;
    this.source = evidence.sources[0];
    this.outline = evidence.outlines?.find(({ path }) => path === this.source?.path);
  }

  /** The failing line's text, or "" when it was not seen. */
  get line(): string {
    return (this.source?.failingLine && this.lineAt(this.source.path, this.source.failingLine)) || "";
  }

  /** Where it failed, in words that fit a sentence. */
  get place(): string {
    if (!this.source) return "the failing line";
    return [this.source.path, this.source.failingLine].filter(Boolean).join(":");
  }

  get cwd(): string {
    return this.evidence.environment?.cwd ?? "";
  }

  /** Every piece of source that the relay sent. */
  get excerpts(): Excerpt[] {
    return [...this.evidence.sources, ...(this.evidence.definitions ?? [])];
  }

  /** The members and keys that the files which were read define. */
  get members(): string[] {
    return this.evidence.outlines?.flatMap(({ members }) => members) ?? [];
  }

  /** The lines that were read of the failing file, down to and including the failing one. */
  get linesAbove(): Line[] {
    return listLines(this.source).filter(({ line }) => line <= (this.source?.failingLine ?? 0));
  }

  lineAt(file: string, line: number): string | undefined {
    const windows = this.excerpts.filter(({ path }) => path === file);
    return windows.map(({ startLine, lines }) => lines[line - startLine]).find((text) => text !== undefined);
  }

  /** A change on the failing line, when that line holds the text. */
  replaceOnLine(old: string, replacement: string): Change[] | undefined {
    if (!this.source?.failingLine || !this.line.includes(old)) return undefined;
    const { path: file, failingLine: line } = this.source;
    return [{ file, line, column: this.request.locations[0]?.column, old_string: old, new_string: replacement }];
  }

  /** A change to each use of a name that was asked about. */
  renameUses({ path: file, uses }: Outline, old: string, replacement: string): Change[] {
    const places = uses.filter(({ name }) => name === old);
    return places.map(({ line, column }) => ({ file, line, column, old_string: old, new_string: replacement }));
  }

  /** The first import, in any file that was read, that fits. */
  findImport(fits: (each: Import) => boolean): { outline: Outline; found: Import } | undefined {
    const all = this.evidence.outlines?.flatMap((outline) => outline.imports.map((found) => ({ outline, found })));
    return all?.find(({ found }) => fits(found));
  }

  /** Converts a path that a tool printed to one relative to the project. */
  resolveFile(spelt: string): string {
    const path = spelt.replace(/^\.\//, "");
    const isSame = (source: Source): boolean =>
      `/${source.path}`.endsWith(`/${path}`) || path.endsWith(`/${source.path}`);
    const inCwd = this.cwd && !path.startsWith("/") ? `${this.cwd}/${path}` : path;
    return this.evidence.sources.find(isSame)?.path ?? inCwd;
  }

  /** A project's path as an argument of a command in the working folder. */
  toArgument(path: string): string {
    return shellPath(pathFrom(this.cwd, path));
  }

  manifests(ecosystem: Ecosystem): Manifest[] {
    return this.evidence.environment?.manifests.filter((each) => each.ecosystem === ecosystem) ?? [];
  }

  dependencies(ecosystem: Ecosystem): Dependency[] {
    return this.evidence.environment?.dependencies.filter((each) => each.ecosystem === ecosystem) ?? [];
  }

  /** Whichever of these tools the nearest lockfile is from. */
  findLockTool<Tool extends string>(lockfiles: Record<string, Tool>): Tool | undefined {
    const found = this.evidence.environment?.lockfiles.flatMap((path) =>
      Object.entries(lockfiles).filter(([name]) => path.endsWith(name)),
    );
    return found?.[0]?.[1];
  }

  package(name: string): PackageFact | undefined {
    return this.evidence.packages?.find((each) => each.name === name);
  }

  path(asked: string): PathFact | undefined {
    return this.evidence.paths?.find((each) => each.asked === asked);
  }

  program(name: string): ProgramFact | undefined {
    return this.evidence.programs?.find((each) => each.name === name);
  }

  name(name: string): NameFact | undefined {
    return this.evidence.names?.find((each) => each.name === name);
  }

  /** The declaration of a name. It ignores a file's start, which the relay sends when it finds no declaration. */
  definition(name: string): Definition | undefined {
    return this.evidence.definitions?.find((each) => each.name === name && !each.isWholeFile);
  }

  mentions(literal: string): Mention[] {
    return this.evidence.mentions?.filter((each) => each.literal === literal) ?? [];
  }
}

export type Line = Omit<Mention, "literal">;

export function listLines(excerpt: Excerpt | undefined): Line[] {
  return excerpt?.lines.map((text, index) => ({ file: excerpt.path, line: excerpt.startLine + index, text })) ?? [];
}

export function insertLines(file: string, line: number, ...lines: string[]): Change {
  return { file, line, old_string: "", new_string: `${lines.join("\n")}\n` };
}

export function replaceAt({ file, line }: Pick<Mention, "file" | "line">, old: string, replacement: string): Change {
  return { file, line, old_string: old, new_string: replacement };
}

export function formatPlaces(lines: Line[]): string {
  return lines.map(({ file, line }) => `${file}:${line}`).join(", ");
}

/** A change to an import's specifier, or to the part of it that is `old`. */
export function replaceSpecifier(
  { path: file }: Outline,
  found: Import,
  replacement: string,
  old = found.specifier,
): Change {
  return { file, line: found.line, ...found.specifierAt, old_string: old, new_string: replacement };
}

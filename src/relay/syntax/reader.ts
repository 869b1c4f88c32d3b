import * as z from "zod";
import { Import, Outline } from "../../core/protocol/evidence.ts";
import type { ProjectReader } from "../evidence/project-reader.ts";

export interface Code {
  path: string;
  text: string;
  /** The line whose scope is wanted. */
  line?: number | undefined;
  /** The names whose uses are wanted. */
  names?: string[] | undefined;
}

export const Statement = Import.pick({ specifier: true, line: true, specifierAt: true, names: true });
export type Statement = z.infer<typeof Statement>;

export const Syntax = Outline.omit({ path: true, imports: true }).extend({
  imports: z.array(Statement),
  /** Absent when some are made at run time. */
  exports: z.array(z.string()).optional(),
});
export type Syntax = z.infer<typeof Syntax>;

export const Parsed = z.union([Syntax, z.object({ problem: z.string(), line: z.number() })]);
export type Parsed = z.infer<typeof Parsed>;

export type Resolution = Pick<Import, "leadsTo" | "file" | "corrected"> & {
  /** What a Python package offers besides the names in its `__init__.py`. */
  submodules?: string[];
  /** The members of a standard library module. */
  members?: string[];
};

/** Understands one language's files without running any of them. */
export interface SyntaxReader {
  /** In the same order. Empty when this machine has no parser for the language. */
  parse(files: Code[], project: ProjectReader): Promise<Parsed[]>;
  resolve(specifier: string, importer: string, project: ProjectReader): Promise<Resolution>;
  /** What a specifier that leads nowhere was probably meant to be. It looks at every file of the project. */
  correct(specifier: string, importer: string, project: ProjectReader): Promise<string | undefined>;
  /** What `importer` would write to import `file`. */
  buildSpecifier(file: string, importer: string, project: ProjectReader): Promise<string>;
}

export function isSyntax(parsed: Parsed | undefined): parsed is Syntax {
  return parsed !== undefined && !("problem" in parsed);
}

import type { ProjectIndex } from "../project.ts";

/**
 * How the files of one language load others. Imports are matched as text and not parsed, since thousands of files may
 * be read, and the version from before a fix may have a syntax error.
 */
export interface Language {
  files: RegExp;
  /** Lines that are all comment. */
  comments: RegExp;
  /** The project's files that this one loads directly. */
  findLoads(path: string, code: string, project: ProjectIndex): string[] | Promise<string[]>;
}

export const SLASH_COMMENTS = /^[ \t]*(?:\/\/|\/\*(?!.*\*\/.)|\* ).*/gm;
/** The pattern starts at the `#`, since searching for that is much quicker than trying each line. */
export const HASH_COMMENTS = /#(?<=^[ \t]*#).*/gm;

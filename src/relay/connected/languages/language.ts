import type { Project } from "../project.ts";

/** How the files of one language load others. */
export interface Language {
  files: RegExp;
  /** Lines that are all comment. */
  comments: RegExp;
  /** The project's files that this one loads directly. */
  findLoads(path: string, code: string, project: Project): string[] | Promise<string[]>;
}

export const SLASH_COMMENTS = /^[ \t]*(?:\/\/|\/\*(?!.*\*\/.)|\* ).*/gm;
/** It begins with the sign, since looking for that is much quicker than trying each line. */
export const HASH_COMMENTS = /#(?<=^[ \t]*#).*/gm;

import type { FileFormat } from "../edits/formats.ts";
import type { SystemFolders } from "./folders.ts";

/** A file in which a client lists its MCP servers. */
export interface ConfigLocation {
  file: string;
  /** Any of these shows that the client is installed. By default, the file's folder. */
  signs?: string[];
}

export interface Client {
  id: string;
  name: string;
  /** The entry is added to each of these that is in use, or to the first if none is. */
  places(folders: SystemFolders): [ConfigLocation, ...ConfigLocation[]];
  format: FileFormat;
  /** The setting that holds the servers by name. */
  section: string;
  /** What a new entry needs besides its command. */
  fields?: Record<string, string>;
  /** The folder of the user's own skills. */
  skills?(folders: SystemFolders): string;
  /** A project's instruction files, of which it reads the first that exists, and the one to start if none does. */
  instructions?: { reads: string[]; starts: string };
}

export const AGENTS_MD = { reads: ["AGENTS.md"], starts: "AGENTS.md" };

export function sharedSkills({ home }: SystemFolders): string {
  return home(".agents/skills");
}

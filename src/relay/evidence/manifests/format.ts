import type { Ecosystem, Manifest } from "../../../core/protocol/evidence.ts";
import type { ProjectReader } from "../project-reader.ts";

export interface Declared extends Pick<Manifest, "unread" | "name" | "scripts" | "moduleType"> {
  /** Each name with its version as the manifest spells it. */
  dependencies: [name: string, version: string][];
}

/** One kind of file in which a project says what it depends on. */
export interface ManifestFormat {
  ecosystem: Ecosystem;
  fileName: RegExp;
  /** Throws when the text is not of this format. */
  read(text: string): Declared;
  /** Returns a lookup of installed versions for a manifest in `folder`. Null means known not to be installed. */
  installed?(folder: string, project: ProjectReader): Promise<(name: string) => Promise<string | null | undefined>>;
}

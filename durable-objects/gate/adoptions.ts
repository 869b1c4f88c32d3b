import { newId } from "../../src/core/ids.ts";
import { findSameProject, identityRank } from "../../src/core/projects/matching.ts";
import type { Project } from "../../src/core/projects/project.ts";
import { exists } from "../support/sqlite.ts";
import type { ProjectStore } from "./project-store.ts";

export const ADOPTIONS_TABLE =
  "CREATE TABLE adoptions (foreign_id TEXT PRIMARY KEY, project_id TEXT NOT NULL, is_new INTEGER NOT NULL) WITHOUT ROWID;";

/** Maps each project of a restored backup to one here, so that a repeat finds the same one, and two are not merged. */
export class Adoptions {
  readonly #sql: SqlStorage;
  readonly #projects: ProjectStore;

  constructor(sql: SqlStorage, projects: ProjectStore) {
    this.#sql = sql;
    this.#projects = projects;
  }

  /** The project as it should now be stored. */
  adopt(foreign: Project): Project {
    const { id, name, aliases, linkedTo } = foreign;
    const earlier = this.#find(id);
    const known =
      earlier ?? findSameProject(foreign, this.#projects.findByAliases(aliases), (other) => !this.#has("", other.id));
    const project = known ? mergeAliases(foreign, known) : { id: newId("prj"), name, aliases };
    if (!earlier) this.#sql.exec("REPLACE INTO adoptions VALUES (?, ?, ?)", id, project.id, known ? 0 : 1);
    else if (earlier.id === id) this.#sql.exec("INSERT OR IGNORE INTO adoptions VALUES (?, ?, 0)", id, id);

    // A link's target can come later in the backup, so a repeat may add the link.
    const target = linkedTo === undefined ? undefined : this.#find(linkedTo);
    const mayLink = target && !known?.linkedTo && this.#has("AND is_new", project.id);
    return mayLink && this.#projects.followLinks(target).id !== project.id
      ? { ...project, linkedTo: target.id }
      : project;
  }

  #find(id: string): Project | undefined {
    const [row] = this.#sql.exec("SELECT project_id FROM adoptions WHERE foreign_id = ?", id).toArray();
    return this.#projects.get(id) ?? (row && this.#projects.get(String(row.project_id)));
  }

  #has(condition: string, projectId: string): boolean {
    return exists(this.#sql, `adoptions WHERE project_id = ? ${condition}`, projectId);
  }
}

/** A project that was known only by a name or a folder gains the backup's stronger aliases, such as its remote. */
function mergeAliases(foreign: Project, known: Project): Project {
  if (identityRank(foreign) >= identityRank(known)) return known;
  return { ...known, name: foreign.name, aliases: [...new Set([...known.aliases, ...foreign.aliases])] };
}

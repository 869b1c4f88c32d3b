import { nameAlias, Project } from "../../src/core/projects/project.ts";
import { exists, selectJson } from "../support/sqlite.ts";
import type { ProjectStore } from "./project-store.ts";

/** `project` is kept only until the deletion ends, so that one that failed halfway can be named again. */
export const DELETIONS_TABLE = "CREATE TABLE deletions (id TEXT PRIMARY KEY, project TEXT) WITHOUT ROWID;";

const WHOLE_WORKSPACE = "workspace";

/** The projects that are deleted or being deleted, and whether the whole workspace is. */
export class Deletions {
  readonly #sql: SqlStorage;
  readonly #projects: ProjectStore;

  constructor(sql: SqlStorage, projects: ProjectStore) {
    this.#sql = sql;
    this.#projects = projects;
  }

  /** An unfinished deletion comes first, since a relay may have started a new project of the same name. */
  find(nameOrId: string): Project[] {
    const alias = nameAlias(nameOrId);
    const matches = ({ id, aliases }: Project): boolean => id === nameOrId || aliases.includes(alias);
    const listUnfinished = this.listUnfinished().filter(matches);
    return listUnfinished.length > 0 ? listUnfinished : this.#projects.all().filter(matches);
  }

  /** Call inside a transaction. */
  begin(id: string, project = this.#projects.get(id)): void {
    this.#sql.exec("INSERT OR IGNORE INTO deletions VALUES (?, ?)", id, project ? JSON.stringify(project) : null);
    this.#projects.remove(id);
    this.#sql.exec("DELETE FROM adoptions WHERE project_id = ?", id);
    this.#sql.exec("DELETE FROM outbox WHERE event ->> '$.project.id' = ?", id);
  }

  end(id: string): void {
    this.#sql.exec("UPDATE deletions SET project = NULL WHERE id = ?", id);
  }

  has(id: string): boolean {
    return exists(this.#sql, "deletions WHERE id = ?", id);
  }

  listUnfinished(): Project[] {
    return selectJson(this.#sql, Project, "SELECT project FROM deletions WHERE project NOT NULL");
  }

  close(): void {
    this.#sql.exec("INSERT OR IGNORE INTO deletions VALUES (?, NULL)", WHOLE_WORKSPACE);
    for (const { id } of this.#projects.all()) this.begin(id);
  }

  isClosed(): boolean {
    return this.has(WHOLE_WORKSPACE);
  }
}

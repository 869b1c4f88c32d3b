import { ProjectFolder } from "../../src/core/projects/checkout.ts";
import { ProjectRef } from "../../src/core/projects/project.ts";
import { isErased } from "../support/erasure.ts";
import { exists, selectJson } from "../support/sqlite.ts";
import { clearRecentConnections } from "./connections.ts";

export const CHECKOUTS_TABLE = "CREATE TABLE checkouts (id TEXT PRIMARY KEY, checkout TEXT NOT NULL) WITHOUT ROWID;";
export const DELETED_PROJECTS_TABLE = "CREATE TABLE deleted_projects (id TEXT PRIMARY KEY) WITHOUT ROWID;";

const LAST_PROJECT = "last_project";
const LastProject = ProjectRef.optional();

/** The folders that a user's relays have served, each with its project, and the project that they last used. */
export class FolderStore {
  readonly #storage: DurableObjectStorage;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  get(id: string): ProjectFolder | undefined {
    return selectJson(this.#storage.sql, ProjectFolder, "SELECT checkout FROM checkouts WHERE id = ?", id)[0];
  }

  hasAny(): boolean {
    return exists(this.#storage.sql, "checkouts LIMIT 1");
  }

  put(folder: ProjectFolder): void {
    this.#storage.sql.exec("INSERT OR REPLACE INTO checkouts VALUES (?, ?)", folder.id, JSON.stringify(folder));
    this.noteUse(folder.project);
  }

  lastProject(): ProjectRef | undefined {
    return LastProject.parse(this.#storage.kv.get(LAST_PROJECT));
  }

  noteUse(project: ProjectRef): void {
    const isDeleted = exists(this.#storage.sql, "deleted_projects WHERE id = ?", project.id);
    if (!isDeleted && !isErased(this.#storage)) this.#storage.kv.put(LAST_PROJECT, project);
    clearRecentConnections();
  }

  /** Gives the ids of the folders that it had. */
  forgetProject(id: string): string[] {
    const { sql, kv } = this.#storage;
    sql.exec("INSERT OR IGNORE INTO deleted_projects VALUES (?)", id);
    if (this.lastProject()?.id === id) kv.delete(LAST_PROJECT);
    const deleted = sql.exec("DELETE FROM checkouts WHERE checkout ->> '$.project.id' = ? RETURNING id", id);
    clearRecentConnections();
    return Array.from(deleted, (row) => String(row.id));
  }
}

import { Failure } from "../../src/core/failure.ts";
import { nameAlias, Project } from "../../src/core/projects/project.ts";
import { exists, selectJson } from "../support/sqlite.ts";

export const PROJECT_TABLES = `
  CREATE TABLE projects (id TEXT PRIMARY KEY, project TEXT NOT NULL);
  CREATE TABLE aliases (alias TEXT, project_id TEXT, PRIMARY KEY (alias, project_id)) WITHOUT ROWID;`;

/** `project` is kept only until the deletion ends, so that one that failed halfway can be named again. */
export const DELETIONS_TABLE = "CREATE TABLE deletions (id TEXT PRIMARY KEY, project TEXT) WITHOUT ROWID;";

const WHOLE_WORKSPACE = "workspace";
export const MAX_PROJECTS = 5_000;

/** A workspace's projects, those that are deleted or being deleted, and whether the whole workspace is. */
export class ProjectStore {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
  }

  get(id: string): Project | undefined {
    return selectJson(this.#sql, Project, "SELECT project FROM projects WHERE id = ?", id)[0];
  }

  /** The project whose memory this one uses. */
  followLinks(project: Project): Project {
    const next = project.linkedTo && this.get(project.linkedTo);
    return next ? this.followLinks(next) : project;
  }

  all(): Project[] {
    return selectJson(this.#sql, Project, "SELECT project FROM projects ORDER BY rowid");
  }

  /** The projects that have any of these aliases, oldest first. */
  findByAliases(aliases: string[]): Project[] {
    const query = `SELECT project FROM projects
       WHERE id IN (SELECT project_id FROM aliases WHERE alias IN (SELECT value FROM json_each(?)))
       ORDER BY rowid`;
    return selectJson(this.#sql, Project, query, JSON.stringify(aliases));
  }

  requireRoomFor(id: string): void {
    if (this.get(id) || Number(this.#sql.exec("SELECT count(*) AS n FROM projects").one().n) < MAX_PROJECTS) return;
    // A relay is told this as a socket's closing reason, which holds 123 bytes.
    const reason = `A workspace can have ${MAX_PROJECTS} projects. Remove some with \`dejabug project delete\`.`;
    throw new Failure("limit_reached", reason);
  }

  put(project: Project): void {
    const upsert = "INSERT INTO projects VALUES (?, ?) ON CONFLICT DO UPDATE SET project = excluded.project";
    this.#sql.exec(upsert, project.id, JSON.stringify(project));
    for (const alias of project.aliases)
      this.#sql.exec("INSERT OR IGNORE INTO aliases VALUES (?, ?)", alias, project.id);
  }

  /** An unfinished deletion comes first, since a relay may have started a new project of the same name. */
  findToDelete(nameOrId: string): Project[] {
    const alias = nameAlias(nameOrId);
    const matches = ({ id, aliases }: Project): boolean => id === nameOrId || aliases.includes(alias);
    const deleting = this.listDeleting().filter(matches);
    return deleting.length > 0 ? deleting : this.all().filter(matches);
  }

  /** Call inside a transaction. */
  beginDeletion(id: string, project = this.get(id)): void {
    this.#sql.exec("INSERT OR IGNORE INTO deletions VALUES (?, ?)", id, project ? JSON.stringify(project) : null);
    this.#sql.exec("DELETE FROM projects WHERE id = ?", id);
    this.#sql.exec("DELETE FROM aliases WHERE project_id = ?", id);
    this.#sql.exec("DELETE FROM adoptions WHERE project_id = ?", id);
    this.#sql.exec("DELETE FROM outbox WHERE event ->> '$.project.id' = ?", id);
  }

  endDeletion(id: string): void {
    this.#sql.exec("UPDATE deletions SET project = NULL WHERE id = ?", id);
  }

  isDeleted(id: string): boolean {
    return exists(this.#sql, "deletions WHERE id = ?", id);
  }

  listDeleting(): Project[] {
    return selectJson(this.#sql, Project, "SELECT project FROM deletions WHERE project NOT NULL");
  }

  close(): void {
    this.#sql.exec("INSERT OR IGNORE INTO deletions VALUES (?, NULL)", WHOLE_WORKSPACE);
    for (const { id } of this.all()) this.beginDeletion(id);
  }

  isClosed(): boolean {
    return this.isDeleted(WHOLE_WORKSPACE);
  }
}

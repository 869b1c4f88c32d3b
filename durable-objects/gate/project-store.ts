import { Failure } from "../../src/core/failure.ts";
import { Project } from "../../src/core/projects/project.ts";
import { selectJson } from "../support/sqlite.ts";

export const PROJECT_TABLES = `
  CREATE TABLE projects (id TEXT PRIMARY KEY, project TEXT NOT NULL);
  CREATE TABLE aliases (alias TEXT, project_id TEXT, PRIMARY KEY (alias, project_id)) WITHOUT ROWID;`;

const MAX_PROJECTS = 5_000;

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
    return selectJson(
      this.#sql,
      Project,
      `SELECT project FROM projects
       WHERE id IN (SELECT project_id FROM aliases WHERE alias IN (SELECT value FROM json_each(?)))
       ORDER BY rowid`,
      JSON.stringify(aliases),
    );
  }

  requireRoomFor(id: string): void {
    if (this.get(id) || Number(this.#sql.exec("SELECT count(*) AS n FROM projects").one().n) < MAX_PROJECTS) return;
    // A relay is told this as a socket's closing reason, which holds 123 bytes.
    throw new Failure(
      "limit_reached",
      `A workspace can have ${MAX_PROJECTS} projects. Remove some with \`dejabug project delete\`.`,
    );
  }

  remove(id: string): void {
    this.#sql.exec("DELETE FROM projects WHERE id = ?", id);
    this.#sql.exec("DELETE FROM aliases WHERE project_id = ?", id);
  }

  put(project: Project): void {
    this.#sql.exec(
      "INSERT INTO projects VALUES (?, ?) ON CONFLICT DO UPDATE SET project = excluded.project",
      project.id,
      JSON.stringify(project),
    );
    for (const alias of project.aliases)
      this.#sql.exec("INSERT OR IGNORE INTO aliases VALUES (?, ?)", alias, project.id);
  }
}

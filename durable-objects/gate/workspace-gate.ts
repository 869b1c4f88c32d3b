import { DurableObject } from "cloudflare:workers";
import { type Result, toResult } from "../../src/core/failure.ts";
import { isProjectId, newId } from "../../src/core/ids.ts";
import { Principal } from "../../src/core/principal.ts";
import {
  aliasesOf,
  nameAlias,
  namedProject,
  type Project,
  type ProjectRef,
  ProjectSaved,
  projectOf,
  type Repository,
  withRepository,
} from "../../src/core/projects/project.ts";
import { principalOfKey } from "../../src/db/api-keys.ts";
import { saveProjects } from "../../src/db/deliveries.ts";
import type { ObjectEnv } from "../env.ts";
import { Alarm } from "../support/alarm.ts";
import { type Backlog, OUTBOX_TABLE, Outbox } from "../support/outbox.ts";
import { migrate, selectJson } from "../support/sqlite.ts";
import { PROJECT_TABLES, ProjectStore } from "./project-store.ts";

const MIGRATIONS = [
  `CREATE TABLE api_keys (hash TEXT PRIMARY KEY, principal TEXT NOT NULL) WITHOUT ROWID;
   CREATE TABLE revoked (credential_id TEXT PRIMARY KEY) WITHOUT ROWID;
   ${PROJECT_TABLES}
   ${OUTBOX_TABLE}`,
];

/** One for each workspace: which credentials are live, and which projects exist, with no need of Postgres. */
export class WorkspaceGate extends DurableObject<ObjectEnv> {
  readonly #sql = this.ctx.storage.sql;
  readonly #alarm = new Alarm(this.ctx.storage);
  readonly #projects = new ProjectStore(this.#sql);
  readonly #outbox = new Outbox(this.#sql, this.#alarm, ProjectSaved, (delivery) => saveProjects(this.env, delivery));

  constructor(ctx: DurableObjectState, env: ObjectEnv) {
    super(ctx, env);
    migrate(ctx.storage, MIGRATIONS);
  }

  /** Postgres is asked once for each key. From then on it is `revoke` that ends it. */
  authenticate(workspaceId: string, keyHash: string): Promise<Result<Principal | undefined>> {
    return toResult(async () => {
      const [known] = selectJson(this.#sql, Principal, "SELECT principal FROM api_keys WHERE hash = ?", keyHash);
      const principal = known ?? (await principalOfKey(this.env, workspaceId, keyHash));
      // Checked after the await, during which a revocation may have arrived.
      if (!principal || this.isRevoked(principal.credentialId)) return undefined;
      if (!known) this.#sql.exec("INSERT OR IGNORE INTO api_keys VALUES (?, ?)", keyHash, JSON.stringify(principal));
      return principal;
    });
  }

  revoke(credentialId: string): void {
    this.#sql.exec("INSERT OR IGNORE INTO revoked VALUES (?)", credentialId);
  }

  isRevoked(credentialId: string): boolean {
    return this.#sql.exec("SELECT 1 FROM revoked WHERE credential_id = ?", credentialId).toArray().length > 0;
  }

  /** The projects that a name or an id could mean. */
  findProjects(nameOrId: string): ProjectRef[] {
    if (!isProjectId(nameOrId)) return this.#projects.withAliases([nameAlias(nameOrId)]).map(refOf);
    const project = this.#projects.get(nameOrId);
    return project ? [refOf(project)] : [];
  }

  listProjects(): ProjectRef[] {
    return this.#projects.all().map(refOf);
  }

  ensureNamedProject(workspaceId: string, name: string): ProjectRef {
    return this.findProjects(name)[0] ?? this.#save(workspaceId, namedProject(newId("prj"), name));
  }

  ensureRepositoryProject(workspaceId: string, repository: Repository): ProjectRef {
    const known = projectOf(repository, this.#projects.withAliases(aliasesOf(repository)));
    const project = withRepository(known ?? { id: newId("prj"), name: "", aliases: [] }, repository);
    return JSON.stringify(project) === JSON.stringify(known) ? refOf(project) : this.#save(workspaceId, project);
  }

  backlog(retryParked: boolean): Promise<Backlog> {
    return this.#outbox.backlog(retryParked);
  }

  override alarm(): Promise<void> {
    this.#alarm.rang();
    return this.#outbox.flush();
  }

  #save(workspaceId: string, project: Project): ProjectRef {
    this.ctx.storage.transactionSync(() => {
      this.#projects.put(project);
      this.#outbox.append({ type: "project_saved", workspaceId, project, at: Date.now() });
    });
    this.ctx.waitUntil(this.#outbox.send());
    return refOf(project);
  }
}

function refOf({ id, name }: Project): ProjectRef {
  return { id, name };
}

import * as z from "zod";
import { Failure } from "../../src/core/failure.ts";
import { isProjectId, newId } from "../../src/core/ids.ts";
import { estimateBytes, LimitsSaved } from "../../src/core/limits.ts";
import {
  createNamedProject,
  findSameProject,
  identityRank,
  listAliases,
  matchRepository,
  nameAlias,
  type Project,
  type ProjectRef,
  ProjectSaved,
  type Repository,
  withRepository,
} from "../../src/core/projects/project.ts";
import type { Outbox } from "../support/outbox.ts";
import { exists } from "../support/sqlite.ts";
import type { ProjectStore } from "./project-store.ts";
import type { StorageMeter } from "./storage-meter.ts";

/** Maps each project of a restored backup to one here, so that a repeat finds the same one, and two are not merged. */
export const ADOPTIONS_TABLE =
  "CREATE TABLE adoptions (foreign_id TEXT PRIMARY KEY, project_id TEXT NOT NULL, is_new INTEGER NOT NULL) WITHOUT ROWID;";

/** What a gate tells Postgres. */
export const GateEvent = z.discriminatedUnion("type", [ProjectSaved, LimitsSaved]);
export type GateEvent = z.infer<typeof GateEvent>;

export interface Link {
  own: ProjectRef;
  uses: ProjectRef;
}

/** Says which project a name or a repository means, makes those that are missing, and tells Postgres of each change. */
export class ProjectDirectory {
  readonly #ctx: DurableObjectState;
  readonly #sql: SqlStorage;
  readonly #projects: ProjectStore;
  readonly #outbox: Outbox<GateEvent>;
  readonly #storage: StorageMeter;

  constructor(ctx: DurableObjectState, projects: ProjectStore, outbox: Outbox<GateEvent>, storage: StorageMeter) {
    this.#storage = storage;
    this.#ctx = ctx;
    this.#sql = ctx.storage.sql;
    this.#projects = projects;
    this.#outbox = outbox;
  }

  /** The projects that a name or an id could mean. A name follows links, and an id does not. */
  find(nameOrId: string): ProjectRef[] {
    if (isProjectId(nameOrId)) return [this.#projects.get(nameOrId) ?? []].flat().map(toProjectRef);
    const found = this.#projects.findByAliases([nameAlias(nameOrId)]).map((named) => this.#projects.followLinks(named));
    return [...new Map(found.map((project) => [project.id, toProjectRef(project)])).values()];
  }

  findRepository(repository: Repository): ProjectRef | undefined {
    const known = this.#findByRepository(repository);
    return known && toProjectRef(this.#projects.followLinks(known));
  }

  ensureNamed(workspaceId: string, name: string): ProjectRef {
    return this.find(name)[0] ?? this.#save(workspaceId, createNamedProject(newId("prj"), name));
  }

  ensureRepository(workspaceId: string, repository: Repository): ProjectRef {
    return toProjectRef(this.#projects.followLinks(this.#ensureOwnProject(workspaceId, repository)));
  }

  /** The project here that matches a backup's, made if need be. It follows no link, and is safe to repeat. */
  adopt(workspaceId: string, foreign: Project): ProjectRef {
    const project = this.#mapForeign(foreign);
    const isUnchanged = JSON.stringify(project) === JSON.stringify(this.#projects.get(project.id));
    return isUnchanged ? toProjectRef(project) : this.#save(workspaceId, project);
  }

  /** Makes a repository use another project's memory, or with no target its own again. Nothing is moved or lost. */
  link(workspaceId: string, repository: Repository, targetId: string | undefined): Link {
    const { linkedTo: _, ...own } = this.#ensureOwnProject(workspaceId, repository);
    this.#save(workspaceId, own);
    // With its own link gone, a chain that leads back here ends here, so no link makes a loop.
    const uses = this.#projects.followLinks(this.#projects.get(targetId ?? own.id) ?? own);
    if (uses.id !== own.id) this.#save(workspaceId, { ...own, linkedTo: uses.id });
    return { own: toProjectRef(own), uses: toProjectRef(uses) };
  }

  /** Nothing finds the project from here on, and those that were linked to it use their own memory again. */
  beginDeletion(workspaceId: string, projectId: string): void {
    this.#ctx.storage.transactionSync(() => this.#projects.beginDeletion(projectId));
    for (const { linkedTo, ...own } of this.#projects.all()) if (linkedTo === projectId) this.#save(workspaceId, own);
  }

  #findByRepository(repository: Repository): Project | undefined {
    return matchRepository(repository, this.#projects.findByAliases(listAliases(repository)));
  }

  #ensureOwnProject(workspaceId: string, repository: Repository): Project {
    const known = this.#findByRepository(repository);
    // At the storage limit a known repository still finds its project, which gains no alias.
    if (known && this.#storage.isFull()) return known;
    const project = withRepository(known ?? { id: newId("prj"), name: "", aliases: [] }, repository);
    if (JSON.stringify(project) !== JSON.stringify(known)) this.#save(workspaceId, project);
    return project;
  }

  #save(workspaceId: string, project: Project): ProjectRef {
    if (this.#projects.isClosed()) throw new Failure("unauthorized", "This workspace has been deleted.");
    this.#projects.requireRoomFor(project.id);
    if (project.aliases.length > (this.#projects.get(project.id)?.aliases.length ?? -1))
      this.#storage.reserve(estimateBytes(project));
    this.#ctx.storage.transactionSync(() => {
      this.#projects.put(project);
      this.#outbox.append({ type: "project_saved", workspaceId, project, at: Date.now() });
    });
    this.#ctx.waitUntil(this.#outbox.send());
    return toProjectRef(project);
  }

  /** The project as it should now be stored. */
  #mapForeign(foreign: Project): Project {
    const { id, name, aliases, linkedTo } = foreign;
    const earlier = this.#findAdopted(id);
    const known =
      earlier ??
      findSameProject(foreign, this.#projects.findByAliases(aliases), (other) => !this.#isAdopted("", other.id));
    const project = known ? mergeAliases(foreign, known) : { id: newId("prj"), name, aliases };
    if (!earlier) this.#sql.exec("REPLACE INTO adoptions VALUES (?, ?, ?)", id, project.id, known ? 0 : 1);
    else if (earlier.id === id) this.#sql.exec("INSERT OR IGNORE INTO adoptions VALUES (?, ?, 0)", id, id);

    // A link's target can come later in the backup, so a repeat may add the link.
    const target = linkedTo === undefined ? undefined : this.#findAdopted(linkedTo);
    const mayLink = target && !known?.linkedTo && this.#isAdopted("AND is_new", project.id);
    const isLinked = mayLink && this.#projects.followLinks(target).id !== project.id;
    return isLinked ? { ...project, linkedTo: target.id } : project;
  }

  #findAdopted(id: string): Project | undefined {
    const [row] = this.#sql.exec("SELECT project_id FROM adoptions WHERE foreign_id = ?", id).toArray();
    return this.#projects.get(id) ?? (row && this.#projects.get(String(row.project_id)));
  }

  #isAdopted(condition: string, projectId: string): boolean {
    return exists(this.#sql, `adoptions WHERE project_id = ? ${condition}`, projectId);
  }
}

export function toProjectRef({ id, name }: Project): ProjectRef {
  return { id, name };
}

/** A project that was known only by a name or a folder gains the backup's stronger aliases, such as its remote. */
function mergeAliases(foreign: Project, known: Project): Project {
  if (identityRank(foreign) >= identityRank(known)) return known;
  return { ...known, name: foreign.name, aliases: [...new Set([...known.aliases, ...foreign.aliases])] };
}

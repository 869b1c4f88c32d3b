import { Failure } from "../../src/core/failure.ts";
import { isProjectId, newId } from "../../src/core/ids.ts";
import {
  aliasesOf,
  nameAlias,
  namedProject,
  type Project,
  type ProjectRef,
  projectOf,
  type Repository,
  withRepository,
} from "../../src/core/projects/project.ts";
import type { Outbox } from "../support/outbox.ts";
import { Adoptions } from "./adoptions.ts";
import type { Deletions } from "./deletions.ts";
import type { GateEvent } from "./events.ts";
import type { ProjectStore } from "./project-store.ts";

export interface Link {
  own: ProjectRef;
  uses: ProjectRef;
}

/** Says which project a name or a repository means, makes those that are missing, and tells Postgres of each change. */
export class Directory {
  readonly #ctx: DurableObjectState;
  readonly #projects: ProjectStore;
  readonly #deletions: Deletions;
  readonly #outbox: Outbox<GateEvent>;
  readonly #adoptions: Adoptions;

  constructor(ctx: DurableObjectState, projects: ProjectStore, deletions: Deletions, outbox: Outbox<GateEvent>) {
    this.#ctx = ctx;
    this.#projects = projects;
    this.#deletions = deletions;
    this.#outbox = outbox;
    this.#adoptions = new Adoptions(ctx.storage.sql, projects);
  }

  /** The projects that a name or an id could mean. A name follows links, and an id does not. */
  find(nameOrId: string): ProjectRef[] {
    if (isProjectId(nameOrId)) return [this.#projects.get(nameOrId) ?? []].flat().map(refOf);
    const found = this.#projects.withAliases([nameAlias(nameOrId)]).map((project) => this.#projects.follow(project));
    return [...new Map(found.map((project) => [project.id, refOf(project)])).values()];
  }

  findRepository(repository: Repository): ProjectRef | undefined {
    const known = this.#knownAs(repository);
    return known && refOf(this.#projects.follow(known));
  }

  ensureNamed(workspaceId: string, name: string): ProjectRef {
    return this.find(name)[0] ?? this.#save(workspaceId, namedProject(newId("prj"), name));
  }

  ensureRepository(workspaceId: string, repository: Repository): ProjectRef {
    return refOf(this.#projects.follow(this.#ownProject(workspaceId, repository)));
  }

  /** The project here that a backup's project is, made if need be. It follows no link, and is safe to repeat. */
  adopt(workspaceId: string, foreign: Project): ProjectRef {
    const project = this.#adoptions.adopt(foreign);
    const isUnchanged = JSON.stringify(project) === JSON.stringify(this.#projects.get(project.id));
    return isUnchanged ? refOf(project) : this.#save(workspaceId, project);
  }

  /** Makes a repository use another project's memory, or with no target its own again. Nothing is moved or lost. */
  link(workspaceId: string, repository: Repository, targetId: string | undefined): Link {
    const { linkedTo: _, ...own } = this.#ownProject(workspaceId, repository);
    this.#save(workspaceId, own);
    // With its own link gone, a chain that leads back here ends here, so no link makes a loop.
    const uses = this.#projects.follow(this.#projects.get(targetId ?? own.id) ?? own);
    if (uses.id !== own.id) this.#save(workspaceId, { ...own, linkedTo: uses.id });
    return { own: refOf(own), uses: refOf(uses) };
  }

  /** Nothing finds the project from here on, and those that were linked to it use their own memory again. */
  beginDeletion(workspaceId: string, projectId: string): void {
    this.#ctx.storage.transactionSync(() => this.#deletions.begin(projectId));
    for (const { linkedTo, ...own } of this.#projects.all()) if (linkedTo === projectId) this.#save(workspaceId, own);
  }

  #knownAs(repository: Repository): Project | undefined {
    return projectOf(repository, this.#projects.withAliases(aliasesOf(repository)));
  }

  #ownProject(workspaceId: string, repository: Repository): Project {
    const known = this.#knownAs(repository);
    const project = withRepository(known ?? { id: newId("prj"), name: "", aliases: [] }, repository);
    if (JSON.stringify(project) !== JSON.stringify(known)) this.#save(workspaceId, project);
    return project;
  }

  #save(workspaceId: string, project: Project): ProjectRef {
    if (this.#deletions.isClosed()) throw new Failure("unauthorized", "This workspace has been deleted.");
    this.#projects.requireRoomFor(project.id);
    this.#ctx.storage.transactionSync(() => {
      this.#projects.put(project);
      this.#outbox.append({ type: "project_saved", workspaceId, project, at: Date.now() });
    });
    this.#ctx.waitUntil(this.#outbox.send());
    return refOf(project);
  }
}

export function refOf({ id, name }: Project): ProjectRef {
  return { id, name };
}

import { DurableObject } from "cloudflare:workers";
import { Failure, ignoreFailure, type Result, toResult } from "../../src/core/failure.ts";
import {
  DEFAULT_LIMIT,
  findSoftLimitWarning,
  type LimitChanges,
  type LimitUsage,
  type StorageUsage,
} from "../../src/core/limits.ts";
import { ACCOUNT_SCOPE, hasExpired, type Principal } from "../../src/core/principal.ts";
import type { Project, ProjectRef, Repository } from "../../src/core/projects/project.ts";
import { readRateLimit, TokenBucket } from "../../src/core/rate-limit.ts";
import { saveProjects } from "../../src/db/deliveries.ts";
import { findPrincipal, type GateRecord, readGateRecord, readPrincipals } from "../../src/db/gate-record.ts";
import { measureStorage } from "../../src/db/storage.ts";
import type { ObjectEnv } from "../env.ts";
import { Alarm } from "../support/alarm.ts";
import { erase } from "../support/erasure.ts";
import { type Backlog, OUTBOX_TABLE, Outbox } from "../support/outbox.ts";
import { migrate } from "../support/sqlite.ts";
import { CREDENTIAL_TABLES, CredentialCache } from "./credential-store.ts";
import { ADOPTIONS_TABLE, GateEvent, type Link, ProjectDirectory, toProjectRef } from "./directory.ts";
import { DELETIONS_TABLE, PROJECT_TABLES, ProjectStore } from "./project-store.ts";
import { StorageMeter } from "./storage-meter.ts";
import { USAGE_TABLES, UsageStore } from "./usage-store.ts";

const RECOVERED_KEY = "recovered";
const REBUILD_ATTEMPTS = 5;

const MIGRATIONS = [CREDENTIAL_TABLES + PROJECT_TABLES + OUTBOX_TABLE, USAGE_TABLES, ADOPTIONS_TABLE, DELETIONS_TABLE];

/** One for each workspace. It knows without Postgres which credentials are live, its projects, and what it has used. */
export class WorkspaceGate extends DurableObject<ObjectEnv> {
  readonly #sql = this.ctx.storage.sql;
  readonly #alarm = new Alarm(this.ctx.storage);
  readonly #credentials = new CredentialCache(this.#sql);
  readonly #projects = new ProjectStore(this.#sql);
  readonly #usage = new UsageStore(this.#sql, this.env);
  readonly #storage = new StorageMeter(this.ctx.storage.kv, this.#usage, (id) => measureStorage(this.env, id));
  readonly #outbox = new Outbox(this.#sql, this.#alarm, GateEvent, (delivery) => saveProjects(this.env, delivery));
  readonly #directory = new ProjectDirectory(this.ctx, this.#projects, this.#outbox, this.#storage);
  /** In memory only: a gate that is being flooded stays awake, and the bucket of one that slept would be full anyway. */
  readonly #bucket: TokenBucket | undefined;
  #recovering: Promise<void> | undefined;

  constructor(ctx: DurableObjectState, env: ObjectEnv) {
    super(ctx, env);
    migrate(ctx.storage, MIGRATIONS);
    const rate = readRateLimit(env);
    this.#bucket = rate === undefined ? undefined : new TokenBucket(rate, Date.now());
  }

  /** `handle` is a grant's id or a key's hash. Postgres is asked once for each, until `revoke` or `suspendCaching`. */
  authenticate(workspaceId: string, handle: string): Promise<Result<Principal | undefined>> {
    return toResult(async () => {
      const known = this.#credentials.get(handle);
      // A gate that lost its storage knows no credential, so nobody gets in before it has its projects and limits again.
      if (known) this.ctx.waitUntil(this.#ensureRecovered(workspaceId).catch(ignoreFailure));
      else await this.#ensureRecovered(workspaceId);
      const principal = known ?? (await findPrincipal(this.env, workspaceId, handle));
      // Checked after the await, during which a revocation may have arrived.
      if (!principal || this.#credentials.isRevoked(principal.credentialId)) return undefined;
      if (hasExpired(principal, Date.now())) return undefined;
      // `dejabug login` keeps its account scope alone, so that an unfinished deletion can be sent again.
      if (this.#projects.isClosed()) {
        return principal.scopes.includes(ACCOUNT_SCOPE) ? { ...principal, scopes: [ACCOUNT_SCOPE] } : undefined;
      }
      if (!known) this.#credentials.remember(handle, principal);
      return principal;
    });
  }

  /** `authenticate`, for a Worker that has let `taken` requests through since it last asked. */
  async authenticateAndCharge(
    workspaceId: string,
    handle: string,
    taken: number,
  ): Promise<{ verdict: Result<Principal | undefined>; left: number | undefined; allowance: number }> {
    const verdict = await this.authenticate(workspaceId, handle);
    return { verdict, left: this.#bucket?.charge(taken, Date.now()), allowance: this.#storage.readAllowance() };
  }

  revoke(credentialId: string): void {
    this.#credentials.revoke(credentialId);
  }

  /** Called before a membership changes in Postgres, so that Postgres is asked again whether or not that succeeds. */
  suspendCaching(userId: string): void {
    this.#credentials.suspendCaching(userId);
  }

  findProjects(nameOrId: string): ProjectRef[] {
    return this.#directory.find(nameOrId);
  }

  listProjects(): ProjectRef[] {
    return this.#projects.all().map(toProjectRef);
  }

  /** For the dashboard, which never calls `authenticate`, and so may be the first to reach a gate that lost its storage. */
  recover(workspaceId: string): Promise<Result<void>> {
    return toResult(() => this.#ensureRecovered(workspaceId));
  }

  readProjectsAndUsage(): { projects: ProjectRef[]; standings: LimitUsage[] } {
    return { projects: this.listProjects(), standings: this.#usage.readUsage(Date.now()) };
  }

  /** With their aliases and links. */
  allProjects(): Project[] {
    return this.#projects.all();
  }

  async adoptProject(workspaceId: string, foreign: Project): Promise<ProjectRef> {
    await this.#storage.refresh(workspaceId);
    return this.#directory.adopt(workspaceId, foreign);
  }

  async ensureNamedProject(workspaceId: string, name: string): Promise<ProjectRef> {
    await this.#storage.refresh(workspaceId);
    return this.#directory.ensureNamed(workspaceId, name);
  }

  findRepositoryProject(repository: Repository): ProjectRef | undefined {
    return this.#directory.findRepository(repository);
  }

  async ensureRepositoryProject(workspaceId: string, repository: Repository): Promise<ProjectRef> {
    // Each relay that connects asks this, which must not wake Postgres.
    if (!this.#directory.findRepository(repository)) await this.#storage.refresh(workspaceId);
    return this.#directory.ensureRepository(workspaceId, repository);
  }

  async linkRepository(workspaceId: string, repository: Repository, targetId: string | undefined): Promise<Link> {
    await this.#storage.refresh(workspaceId);
    return this.#directory.link(workspaceId, repository, targetId);
  }

  /** Counts bytes that are about to be stored, or refuses them at the storage limit. Gives the next allowance. */
  async reserveStorage(workspaceId: string, bytes: number): Promise<Result<number>> {
    await this.#storage.refresh(workspaceId);
    return toResult(() => {
      this.#storage.reserve(bytes);
      return this.#storage.readAllowance();
    });
  }

  async readStorage(workspaceId: string): Promise<StorageUsage> {
    await this.#storage.refresh(workspaceId, { isForced: true });
    return this.#storage.read();
  }

  /** Nothing is awaited between the check and the hold, which is what makes a hard limit exact. */
  hold(holdId: string): Promise<Result<void>> {
    return toResult(() => this.#usage.hold(holdId, Date.now()));
  }

  /** Like `release`, it gives the warning of a soft limit that is reached. */
  settle(holdId: string): string | undefined {
    this.ctx.storage.transactionSync(() => this.#usage.settle(holdId, Date.now()));
    return findSoftLimitWarning(this.#usage.readUsage(Date.now()));
  }

  release(holdId: string): string | undefined {
    this.#usage.release(holdId);
    return findSoftLimitWarning(this.#usage.readUsage(Date.now()));
  }

  async changeLimits(workspaceId: string, changes: LimitChanges): Promise<LimitUsage[]> {
    await this.#ensureRecovered(workspaceId);
    if (Object.values(changes).some(Boolean)) {
      this.ctx.storage.transactionSync(() => {
        this.#usage.setLimits(changes);
        this.#outbox.append({ type: "limits_saved", workspaceId, limits: this.#usage.readOwnLimits() });
      });
      this.ctx.waitUntil(this.#outbox.send());
    }
    return this.#usage.readUsage(Date.now());
  }

  /** Unlike `findProjects`, it follows no link: a fork's name must never delete the project that it uses. */
  findToDelete(nameOrId: string): ProjectRef[] {
    return this.#projects.findToDelete(nameOrId).map(toProjectRef);
  }

  beginDeletion(workspaceId: string, projectId: string): void {
    this.#directory.beginDeletion(workspaceId, projectId);
  }

  endDeletion(projectId: string): void {
    this.#projects.endDeletion(projectId);
  }

  listProjectDetails(): { projects: Project[]; deleting: ProjectRef[] } {
    return { projects: this.#projects.all(), deleting: this.#projects.listDeleting().map(toProjectRef) };
  }

  listFormerMembers(): string[] {
    return this.#credentials.listSuspendedUsers();
  }

  /** Begins the deletion of the workspace, and so of each project. No key works from here on. */
  async close(workspaceId: string): Promise<void> {
    await this.#ensureRecovered(workspaceId);
    this.ctx.storage.transactionSync(() => {
      this.#credentials.replaceAll([]);
      this.#projects.close();
    });
  }

  isClosed(): boolean {
    return this.#projects.isClosed();
  }

  /** Ends what `close` began. */
  erase(): Promise<void> {
    return erase(this.ctx, MIGRATIONS, () => this.#projects.close());
  }

  /** Makes its projects, limits and credentials those that Postgres has. */
  async rebuild(workspaceId: string): Promise<void> {
    for (let attempt = 0; attempt < REBUILD_ATTEMPTS; attempt++) {
      const before = this.#outbox.lastNumber();
      await this.#outbox.deliverAll();
      this.#outbox.refuseIfParked();
      // In parallel: in turn they could take longer than `suspendCaching` lasts, and a removed member's key would be cached.
      const [record, keys, grants] = await Promise.all([
        readGateRecord(this.env, workspaceId),
        readPrincipals(this.env, workspaceId, "keys"),
        readPrincipals(this.env, workspaceId, "grants"),
      ]);
      if (this.#outbox.lastNumber() !== before) continue;
      if (!record || this.#projects.isClosed()) return;
      this.#restore(workspaceId, record);
      if (!record.isClosed) this.#credentials.replaceAll([...keys, ...grants]);
      await this.#outbox.deliverAll();
      return this.#outbox.refuseIfParked();
    }
    throw new Failure("unavailable", "Its projects keep changing just now. Try again shortly.");
  }

  backlog(retryParked: boolean): Promise<Backlog> {
    return this.#outbox.backlog(retryParked);
  }

  override alarm(): Promise<void> {
    this.#alarm.markFired();
    return this.#outbox.send();
  }

  /** Runs once for each gate's storage, since an empty gate cannot tell whether it is new or has lost its data. */
  async #ensureRecovered(workspaceId: string): Promise<void> {
    const isDone = (): boolean => this.ctx.storage.kv.get(RECOVERED_KEY) === true || this.#projects.isClosed();
    if (isDone()) return;
    this.#recovering ??= readGateRecord(this.env, workspaceId)
      .then((record) => {
        if (!record || isDone()) return;
        // What the gate has may be newer than what it has delivered.
        const missing = record.projects.filter(({ id }) => !this.#projects.get(id));
        this.#restore(workspaceId, { ...record, projects: missing });
      })
      .finally(() => {
        this.#recovering = undefined;
      });
    return this.#recovering;
  }

  /** Restores the gate from Postgres, and gives Postgres what only the gate had. */
  #restore(workspaceId: string, record: GateRecord): void {
    this.ctx.storage.transactionSync(() => {
      this.#outbox.continueAfter(record.highestSeq);
      for (const project of record.projects) if (!this.#projects.isDeleted(project.id)) this.#projects.put(project);
      for (const id of record.deletedIds) if (!this.#projects.isDeleted(id)) this.#projects.beginDeletion(id);
      if (record.isClosed) this.#projects.close();

      if (record.limits)
        this.#usage.setLimits({
          daily: DEFAULT_LIMIT,
          monthly: DEFAULT_LIMIT,
          storage: DEFAULT_LIMIT,
          ...record.limits,
        });
      const limits = this.#usage.readOwnLimits();
      // Postgres lacks the limits when it comes from an older backup, or when the gate has never delivered them.
      if (!record.limits && Object.keys(limits).length > 0)
        this.#outbox.append({ type: "limits_saved", workspaceId, limits });
      this.ctx.storage.kv.put(RECOVERED_KEY, true);
    });
    this.ctx.waitUntil(this.#outbox.send());
  }
}

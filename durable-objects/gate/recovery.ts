import { Failure } from "../../src/core/failure.ts";
import { DEFAULT_LIMIT } from "../../src/core/limits.ts";
import { type GateRecord, readGateRecord } from "../../src/db/gate-record.ts";
import { readPrincipals } from "../../src/db/principals.ts";
import type { ObjectEnv } from "../env.ts";
import type { Outbox } from "../support/outbox.ts";
import type { CredentialCache } from "./credential-store.ts";
import type { Deletions } from "./deletions.ts";
import type { GateEvent } from "./directory.ts";
import type { ProjectStore } from "./project-store.ts";
import type { UsageStore } from "./usage-store.ts";

const KEY = "recovered";
const ATTEMPTS = 5;

interface GateParts {
  credentials: CredentialCache;
  projects: ProjectStore;
  deletions: Deletions;
  usage: UsageStore;
  outbox: Outbox<GateEvent>;
}

/** Restores a gate from Postgres, and gives Postgres what only the gate had. */
export class Recovery {
  readonly #ctx: DurableObjectState;
  readonly #env: ObjectEnv;
  readonly #parts: GateParts;
  #running: Promise<void> | undefined;

  constructor(ctx: DurableObjectState, env: ObjectEnv, parts: GateParts) {
    this.#ctx = ctx;
    this.#env = env;
    this.#parts = parts;
  }

  /** Runs once for each gate's storage, since an empty gate cannot tell whether it is new or has lost its data. */
  async ensure(workspaceId: string): Promise<void> {
    const isDone = (): boolean => this.#ctx.storage.kv.get(KEY) === true || this.#parts.deletions.isClosed();
    if (isDone()) return;
    this.#running ??= readGateRecord(this.#env, workspaceId)
      .then((record) => {
        if (!record || isDone()) return;
        // What the gate has may be newer than what it has delivered.
        const missing = record.projects.filter(({ id }) => !this.#parts.projects.get(id));
        this.#apply(workspaceId, { ...record, projects: missing });
      })
      .finally(() => {
        this.#running = undefined;
      });
    return this.#running;
  }

  async rebuild(workspaceId: string): Promise<void> {
    const { outbox, credentials, deletions } = this.#parts;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const before = outbox.lastNumber();
      await outbox.deliverAll();
      outbox.refuseIfParked();
      // In parallel: in turn they could take longer than `suspendCaching` lasts, and a removed member's key would be cached.
      const [record, keys, grants] = await Promise.all([
        readGateRecord(this.#env, workspaceId),
        readPrincipals(this.#env, workspaceId, "keys"),
        readPrincipals(this.#env, workspaceId, "grants"),
      ]);
      if (outbox.lastNumber() !== before) continue;
      if (!record || deletions.isClosed()) return;
      this.#apply(workspaceId, record);
      if (!record.isClosed) credentials.replaceAll([...keys, ...grants]);
      await outbox.deliverAll();
      return outbox.refuseIfParked();
    }
    throw new Failure("unavailable", "Its projects keep changing just now. Try again shortly.");
  }

  #apply(workspaceId: string, record: GateRecord): void {
    const { projects, deletions, usage, outbox } = this.#parts;
    this.#ctx.storage.transactionSync(() => {
      outbox.continueAfter(record.highestSeq);
      for (const project of record.projects) if (!deletions.has(project.id)) projects.put(project);
      for (const id of record.deletedIds) if (!deletions.has(id)) deletions.begin(id);
      if (record.isClosed) deletions.close();

      if (record.limits) usage.setLimits({ daily: DEFAULT_LIMIT, monthly: DEFAULT_LIMIT, ...record.limits });
      const limits = usage.readOwnLimits();
      // Postgres lacks the limits when it comes from an older backup, or when the gate has never delivered them.
      if (!record.limits && Object.keys(limits).length > 0)
        outbox.append({ type: "limits_saved", workspaceId, limits });
      this.#ctx.storage.kv.put(KEY, true);
    });
    this.#ctx.waitUntil(outbox.send());
  }
}

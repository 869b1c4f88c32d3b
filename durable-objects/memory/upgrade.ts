import { withinDeadline } from "../../src/core/deadline.ts";
import { Failure } from "../../src/core/failure.ts";
import { describeForLog, log } from "../../src/core/log.ts";
import type { ProjectKey } from "../../src/db/errors/summaries.ts";
import type { Alarm } from "../support/alarm.ts";
import type { MemoryContext, MemoryStore } from "./memory-store.ts";
import type { Rebuild } from "./rebuild.ts";

/** The runtime resets an object that holds its calls back for 30 s. */
const WAIT_MS = 15_000;
const RETRY_MS = 5_000;

/**
 * Moves a project that an earlier release stored to today's signatures, by rebuilding it from Postgres. Until that is
 * done, its old errors match no lookup. It keeps no state of its own: it is due while any record has an old signature.
 */
export class Upgrade {
  readonly #ctx: DurableObjectState;
  readonly #store: MemoryStore;
  readonly #rebuild: Rebuild;
  readonly #alarm: Alarm;
  #running: Promise<void> | undefined;
  #isDone = false;

  constructor({ ctx, store, alarm }: MemoryContext, rebuild: Rebuild) {
    this.#ctx = ctx;
    this.#store = store;
    this.#rebuild = rebuild;
    this.#alarm = alarm;
  }

  get isDue(): boolean {
    this.#isDone ||= !this.#store.hasOldSignatures();
    return !this.#isDone;
  }

  /** Call before changing old events, which is unsafe while they are signed again. New errors need not wait. */
  refuseIfDue(): void {
    if (this.isDue) throw new Failure("unavailable", "This project's memory is being upgraded. Try again shortly.");
  }

  /** Call when the object wakes. Calls wait for a while, so that the first lookup after an upgrade has its answer. */
  start(): void {
    if (this.isDue) void this.#ctx.blockConcurrencyWhile(() => this.resume());
  }

  /** Works for a while, and sets the alarm for the rest. When Postgres is away, arranges a retry instead of throwing. */
  async resume(): Promise<void> {
    const project = this.#project();
    if (!this.isDue || !project) return;
    this.#alarm.wakeBy(Date.now() + RETRY_MS);
    this.#running ??= this.#run(project)
      .catch((error) => log("upgrade_delayed", { workspace: project.workspaceId, reason: describeForLog(error) }))
      .finally(() => {
        this.#running = undefined;
      });
    await withinDeadline(this.#running, WAIT_MS);
  }

  async #run(project: ProjectKey): Promise<void> {
    for (let done = false; !done; ) ({ done } = await this.#rebuild.step(project));
  }

  #project(): ProjectKey | undefined {
    const [workspaceId, projectId] = this.#ctx.id.name?.split("/") ?? [];
    return workspaceId && projectId ? { workspaceId, projectId } : undefined;
  }
}

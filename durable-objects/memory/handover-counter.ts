import { Failure } from "../../src/core/failure.ts";
import { logDefect } from "../../src/core/log.ts";
import type { Actor } from "../../src/core/memory/events.ts";
import { type HandoverBatch, saveHandovers } from "../../src/db/errors/handovers.ts";
import type { ProjectKey } from "../../src/db/errors/summaries.ts";
import type { MemoryContext } from "./memory-store.ts";

/** A fix that the same person was handed this recently is not counted again. */
const REPEAT_MS = 60_000;
const BATCH_MS = 2_000;
const RETRY_MS = 15_000;

/**
 * Counts the answers that handed somebody a fix. It never uses the object's storage, since a write there would hold
 * back every answer until it was on disk. So a crash loses the count of the last 2 s, and any that Postgres has been
 * away for. It also forgets who was handed what, so a repeat across it counts again.
 */
export class HandoverCounter {
  readonly #context: MemoryContext;
  /** When each person was last handed each fix, oldest first. */
  readonly #recent = new Map<string, number>();
  #unsent = 0;
  #isSending = false;

  constructor(context: MemoryContext) {
    this.#context = context;
  }

  /** Counts one answer, unless the person has just had each of its fixes. */
  add({ by, ...project }: Actor, fixes: string[]): void {
    if (fixes.length === 0) return;
    this.#forgetOld();
    const keys = fixes.map((fix) => `${by.id} ${fix}`);
    if (keys.some((key) => !this.#recent.has(key))) this.#unsent++;
    for (const key of keys) {
      this.#recent.delete(key);
      this.#recent.set(key, Date.now());
    }
    if (!this.#isSending) this.#context.ctx.waitUntil(this.#sendBatches(project));
  }

  #forgetOld(): void {
    const oldest = Date.now() - REPEAT_MS;
    for (const [key, at] of this.#recent) {
      if (at > oldest) return;
      this.#recent.delete(key);
    }
  }

  /** It runs for as long as a repeat can come, since an object with no timer is unloaded after 10 s. */
  async #sendBatches(project: ProjectKey): Promise<void> {
    this.#isSending = true;
    while (this.#recent.size > 0 || this.#unsent > 0) {
      await scheduler.wait(BATCH_MS);
      const batch = { count: this.#unsent, at: Date.now() };
      this.#unsent = 0;
      if (batch.count > 0) await this.#send(project, batch);
      this.#forgetOld();
    }
    this.#isSending = false;
  }

  async #send(project: ProjectKey, batch: HandoverBatch): Promise<void> {
    for (;;) {
      try {
        return await saveHandovers(this.#context.env, project, batch);
      } catch (error) {
        if (!(error instanceof Failure)) return logDefect("count handovers", error);
        await scheduler.wait(RETRY_MS);
      }
    }
  }
}

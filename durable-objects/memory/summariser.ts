import * as z from "zod";
import { buildSummary } from "../../src/core/insights/summary.ts";
import { describeForLog, log } from "../../src/core/log.ts";
import { formatFix } from "../../src/core/memory/advice.ts";
import type { MemoryEvent } from "../../src/core/memory/events.ts";
import type { ErrorRecord } from "../../src/core/memory/record.ts";
import { allFixes } from "../../src/core/memory/stored-fixes.ts";
import { listSignaturesAfter, type ProjectKey, type Summaries, saveSummaries } from "../../src/db/errors/summaries.ts";
import type { ObjectEnv } from "../env.ts";
import type { Alarm } from "../support/alarm.ts";
import { isErased } from "../support/erasure.ts";
import type { Outbox } from "../support/outbox.ts";
import type { MemoryContext, MemoryStore } from "./memory-store.ts";

const KEY = "sweep";
const EVENTS_PER_STEP = 500;
const RETRY_MS = 15_000;

/** How far a sweep has got. It is stored, so one that is cut off carries on. `began` tells it from a later one. */
const Sweep = z.object({ workspaceId: z.string(), projectId: z.string(), began: z.number(), after: z.string() });
type Sweep = z.infer<typeof Sweep>;

/**
 * Keeps each error's summary and search words in Postgres equal to its record. Most go with the events that changed
 * them. A sweep sends them all, a step at each alarm: for errors that an earlier release stored, and after a rebuild.
 */
export class Summariser {
  readonly #storage: DurableObjectStorage;
  readonly #env: ObjectEnv;
  readonly #store: MemoryStore;
  readonly #outbox: Outbox<MemoryEvent>;
  readonly #alarm: Alarm;
  #stepping: Promise<void> | undefined;

  constructor({ ctx, env, store, alarm }: MemoryContext, outbox: Outbox<MemoryEvent>) {
    this.#storage = ctx.storage;
    this.#env = env;
    this.#store = store;
    this.#outbox = outbox;
    this.#alarm = alarm;
  }

  read(signatures: string[]): Summaries {
    const errors = [...new Set(signatures)].map((signature) => {
      const [record, gist] = [this.#store.record(signature), this.#store.index.readGist(signature)];
      return { ...buildSummary(signature, record, gist?.path), context: gist?.context, lessons: joinLessons(record) };
    });
    return { seq: this.#outbox.lastNumber(), errors };
  }

  /** For records that have just changed with no event. */
  resend(project: ProjectKey, signatures: string[]): Promise<void> {
    this.#outbox.skipNumber();
    return saveSummaries(this.#env, project, this.read(signatures));
  }

  /** For when any record may have changed. Call it inside that transaction, then `resume`. */
  restart({ workspaceId, projectId }: ProjectKey): void {
    this.#outbox.skipNumber();
    this.#storage.kv.put(KEY, { workspaceId, projectId, began: this.#outbox.lastNumber(), after: "" } satisfies Sweep);
  }

  /** Starts a sweep unless one is under way, and takes a step. True when that was its last. */
  async begin(project: ProjectKey): Promise<boolean> {
    if (!this.#sweep() && !isErased(this.#storage)) this.restart(project);
    await this.resume();
    return !this.#sweep();
  }

  /** Takes a step, if there is a sweep. When Postgres cannot take it, arranges a retry instead of throwing. */
  async resume(): Promise<void> {
    const sweep = this.#sweep();
    if (!sweep) return;
    this.#alarm.wakeBy(Date.now() + RETRY_MS);
    this.#stepping ??= this.#step(sweep)
      .catch((error) => log("sweep_delayed", { workspace: sweep.workspaceId, reason: describeForLog(error) }))
      .finally(() => {
        this.#stepping = undefined;
      });
    return this.#stepping;
  }

  #sweep(): Sweep | undefined {
    return Sweep.optional().parse(this.#storage.kv.get(KEY));
  }

  async #step(sweep: Sweep): Promise<void> {
    const signatures = await listSignaturesAfter(this.#env, sweep, sweep.after, EVENTS_PER_STEP);
    const after = signatures.at(EVENTS_PER_STEP - 1);
    await saveSummaries(this.#env, sweep, this.read(signatures), { isLast: after === undefined });
    if (this.#sweep()?.began === sweep.began) {
      if (after === undefined) this.#storage.kv.delete(KEY);
      else this.#storage.kv.put(KEY, { ...sweep, after });
    }
    if (this.#sweep()) this.#alarm.wakeBy(Date.now());
  }
}

/** An error's diagnosis, and each fix with the files that it changed. */
function joinLessons(record: ErrorRecord | undefined): string {
  const fixes = allFixes(record).map((fix) => [formatFix(fix), fix.diff?.match(/^\+\+\+ .*/gm)]);
  return [record?.diagnosis?.text, fixes].flat(3).join("\n");
}

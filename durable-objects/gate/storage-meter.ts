import * as z from "zod";
import { withinDeadline } from "../../src/core/deadline.ts";
import { Failure } from "../../src/core/failure.ts";
import { describeStorageRefusal, isStorageFull, parseSize, type StorageUsage } from "../../src/core/limits.ts";
import { describeForLog, log } from "../../src/core/log.ts";
import type { StoredBytes } from "../../src/db/storage.ts";
import type { UsageStore } from "./usage-store.ts";

const KEY = "stored_bytes";
const Saved = z.object({ own: z.number(), otherTeams: z.number() }).default({ own: 0, otherTeams: 0 });

const FRESH_MS = 60_000;
/** Postgres is asked again after each such share of the limit. So 50 teams that share one pass it by a tenth at most. */
const STEPS = 500;
/** How long a caller waits for Postgres: a write that can go ahead on the estimate, and one that needs the answer. */
const PATIENCE_MS = { estimate: 1_000, answer: 5_000 };

type Measure = (workspaceId: string) => Promise<StoredBytes>;

/**
 * Holds a workspace to its storage limit. Postgres counts what is stored, and this adds what it has let in since it
 * last asked. So the limit also holds while Postgres is down.
 */
export class StorageMeter {
  readonly #kv: SyncKvStorage;
  readonly #usage: UsageStore;
  readonly #measure: Measure;
  #measured: StoredBytes;
  #measuredAt = 0;
  #addedSince = 0;
  #measuring: { done: Promise<void>; startedAt: number } | undefined;

  constructor(kv: SyncKvStorage, usage: UsageStore, measure: Measure) {
    this.#kv = kv;
    this.#usage = usage;
    this.#measure = measure;
    this.#measured = Saved.parse(kv.get(KEY));
  }

  read(): StorageUsage {
    const limit = this.#usage.readStorageLimit();
    const { own, otherTeams } = this.#measured;
    return { ...limit, used_bytes: own + this.#addedSince, other_teams_bytes: limit.is_default ? otherTeams : 0 };
  }

  isFull(): boolean {
    return isStorageFull(this.read());
  }

  /** Call `refresh` first. The write that passes the limit is the last to be let in. */
  reserve(bytes: number): void {
    if (this.isFull()) throw new Failure("limit_reached", describeStorageRefusal(this.read()));
    this.#addedSince += bytes;
    this.#save();
  }

  /** The bytes that a Worker may store before it must wait for `reserve`. None until the workspace has been measured. */
  readAllowance(): number {
    if (this.#kv.get(KEY) === undefined) return 0;
    const { limit, used_bytes, other_teams_bytes } = this.read();
    return Math.max(Math.min(this.#readStep(), parseSize(limit) - used_bytes - other_teams_bytes), 0);
  }

  /** Asks Postgres if that is due. It always is at the limit, so that a deletion makes room at once. */
  async refresh(workspaceId: string, { isForced = false } = {}): Promise<void> {
    const needsAnswer = isForced || this.isFull();
    const isStale = Date.now() - this.#measuredAt > FRESH_MS || this.#addedSince >= this.#readStep();
    if (!needsAnswer && !isStale) return;
    this.#measuring ??= { done: this.#ask(workspaceId), startedAt: Date.now() };
    const { done, startedAt } = this.#measuring;
    await withinDeadline(done, startedAt + PATIENCE_MS[needsAnswer ? "answer" : "estimate"] - Date.now());
  }

  #readStep(): number {
    return parseSize(this.#usage.readStorageLimit().limit) / STEPS;
  }

  /** Saving costs a write, so it is done only when much would be forgotten, or that the workspace is full. */
  #save(): void {
    const now = { ...this.#measured, own: this.#measured.own + this.#addedSince };
    const stored = this.#kv.get(KEY);
    const saved = Saved.parse(stored);
    const unsaved = Math.abs(now.own - saved.own) + Math.abs(now.otherTeams - saved.otherTeams);
    if (stored === undefined || unsaved > (this.isFull() ? 0 : this.#readStep())) this.#kv.put(KEY, now);
  }

  async #ask(workspaceId: string): Promise<void> {
    const counted = this.#addedSince;
    try {
      this.#measured = await this.#measure(workspaceId);
      this.#measuredAt = Date.now();
      this.#addedSince -= counted;
      this.#save();
    } catch (error) {
      log("storage_unmeasured", { workspace: workspaceId, reason: describeForLog(error) });
    } finally {
      this.#measuring = undefined;
    }
  }
}

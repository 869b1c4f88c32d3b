import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../core/failure.ts";
import { hashTreeState } from "../files/tree-state.ts";
import type { Root } from "../root.ts";

export const DEFAULT_TIMEOUT_MS = 120_000;
export const MAX_RUNNING = 4;
const UNCOLLECTED_MS = 5 * 60_000;

interface JobHandle {
  /** Aborts when the job is abandoned. */
  readonly signal: AbortSignal;
  /** A job may set this, to show its output to a caller who has to come back. */
  readOutput?: () => string | undefined;
}

/** Does the work. It must not settle while any process of its command is still running. */
type StartJob<Report> = (handle: JobHandle) => Promise<Report>;

interface Job<Report> {
  report: Promise<Report>;
  handle: JobHandle;
  controller: AbortController;
  isRunning: boolean;
  /** The state of the files when a caller was last told to come back. */
  tree?: string | undefined;
}

/**
 * Work that runs a command and may outlast one call. Repeating the call joins the job that is running, or collects its
 * report. If files were edited in between, the job is abandoned and started afresh.
 */
export class Jobs<Report> {
  readonly #root: Root;
  readonly #jobs = new Map<string, Job<Report>>();
  #isClosed = false;

  constructor(root: Root) {
    this.#root = root;
  }

  /** `prepare` checks the grants before a new job starts. There is no `report` while the job is still running. */
  async wait(
    key: string,
    waitMs: number,
    prepare: () => Promise<StartJob<Report>>,
  ): Promise<{ report?: Report; outputSoFar?: string | undefined }> {
    const timeUp = sleep(waitMs, undefined, { ref: false });
    const job = (await this.#findJoinable(key)) ?? this.#start(key, await prepare());
    const finished = await Promise.race([job.report.then((report) => ({ report })), timeUp]).catch((error: unknown) => {
      this.#forget(key, job);
      throw error;
    });
    if (finished) {
      this.#forget(key, job);
      return finished;
    }
    job.tree = await this.#readTreeState();
    return { outputSoFar: job.handle.readOutput?.() };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#jobs.values()].map((job) => this.#abandon(job)));
  }

  async #findJoinable(key: string): Promise<Job<Report> | undefined> {
    const job = this.#jobs.get(key);
    if (job?.tree === undefined || job.tree === (await this.#readTreeState())) return job;
    this.#forget(key, job);
    await this.#abandon(job);
    return undefined;
  }

  #start(key: string, start: StartJob<Report>): Job<Report> {
    if (this.#isClosed) throw new Failure("unavailable", "The relay is stopping.");
    // A call that was sent twice can arrive again while the first is still being prepared.
    const existing = this.#jobs.get(key);
    if (existing) return existing;
    if ([...this.#jobs.values()].filter(({ isRunning }) => isRunning).length >= MAX_RUNNING) {
      throw new Failure("rate_limited", `${MAX_RUNNING} such commands are running already. Wait for one to end.`);
    }

    const controller = new AbortController();
    const handle = { signal: controller.signal };
    const job: Job<Report> = { report: start(handle), handle, controller, isRunning: true };
    this.#jobs.set(key, job);
    const onEnd = (): void => {
      job.isRunning = false;
      setTimeout(() => this.#forget(key, job), UNCOLLECTED_MS).unref();
    };
    job.report.then(onEnd, onEnd);
    return job;
  }

  async #abandon({ controller, report }: Job<Report>): Promise<void> {
    controller.abort();
    await report.catch(() => {});
  }

  #forget(key: string, job: Job<Report>): void {
    if (this.#jobs.get(key) === job) this.#jobs.delete(key);
  }

  #readTreeState(): Promise<string | undefined> {
    return hashTreeState(this.#root).catch(() => undefined);
  }
}

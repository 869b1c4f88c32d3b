import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../core/failure.ts";
import { treeState } from "../files/tree-state.ts";
import type { Root } from "../root.ts";

export const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_RUNNING = 4;
const UNCOLLECTED_MS = 5 * 60_000;

/** Work that runs a command, and may take longer than one call. */
interface Job<Report> {
  /** Settles once nothing of the command is left running. */
  readonly report: Promise<Report>;
  readonly outputSoFar?: string | undefined;
  abandon(): Promise<void>;
}

interface Entry<Report> {
  job: Job<Report>;
  isRunning: boolean;
  /** The state of the files when a caller was last told to come back. */
  tree?: string | undefined;
}

type Progress<Report> = { report: Report } | { outputSoFar: string | undefined };

export function jobOf<Report>(work: (signal: AbortSignal) => Promise<Report>): Job<Report> {
  const abandoned = new AbortController();
  const report = work(abandoned.signal);
  return {
    report,
    async abandon() {
      abandoned.abort();
      await report.catch(() => {});
    },
  };
}

/** Jobs that are running or whose reports await collection. The same call again joins its job, and starts no other. */
export class Jobs<Report> {
  readonly #root: Root;
  readonly #entries = new Map<string, Entry<Report>>();
  #isClosed = false;

  constructor(root: Root) {
    this.#root = root;
  }

  /** `prepare` checks the grants, and gives what starts the job. */
  async wait(key: string, waitMs: number, prepare: () => Promise<() => Job<Report>>): Promise<Progress<Report>> {
    const patience = sleep(waitMs, undefined, { ref: false });
    const entry = (await this.#joinable(key)) ?? this.#start(key, await prepare());
    const finished = await Promise.race([entry.job.report.then((report) => ({ report })), patience]).catch(
      (error: unknown) => {
        this.#forget(key, entry);
        throw error;
      },
    );
    if (finished) {
      this.#forget(key, entry);
      return finished;
    }
    entry.tree = await this.#tree();
    return { outputSoFar: entry.job.outputSoFar };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#entries.values()].map(({ job }) => job.abandon()));
  }

  async #joinable(key: string): Promise<Entry<Report> | undefined> {
    const entry = this.#entries.get(key);
    if (entry?.tree === undefined || entry.tree === (await this.#tree())) return entry;
    this.#forget(key, entry);
    await entry.job.abandon();
    return undefined;
  }

  #start(key: string, start: () => Job<Report>): Entry<Report> {
    if (this.#isClosed) throw new Failure("unavailable", "The relay is stopping.");
    // A double send can arrive while the first is still being prepared.
    const twin = this.#entries.get(key);
    if (twin) return twin;
    if ([...this.#entries.values()].filter(({ isRunning }) => isRunning).length >= MAX_RUNNING) {
      throw new Failure("rate_limited", `${MAX_RUNNING} such commands are running already. Wait for one to end.`);
    }

    const entry: Entry<Report> = { job: start(), isRunning: true };
    this.#entries.set(key, entry);
    const onEnd = (): void => {
      entry.isRunning = false;
      setTimeout(() => this.#forget(key, entry), UNCOLLECTED_MS).unref();
    };
    entry.job.report.then(onEnd, onEnd);
    return entry;
  }

  #forget(key: string, entry: Entry<Report>): void {
    if (this.#entries.get(key) === entry) this.#entries.delete(key);
  }

  #tree(): Promise<string | undefined> {
    return treeState(this.#root).catch(() => undefined);
  }
}

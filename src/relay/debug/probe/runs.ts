import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../../core/failure.ts";
import type { RunReport } from "../../../core/protocol/debugging.ts";
import { treeState } from "../../files/tree-state.ts";
import type { Root } from "../../root.ts";
import { type Plan, ProbeRun } from "./run.ts";

const MAX_RUNS = 4;
const UNCOLLECTED_MS = 5 * 60_000;

interface Entry {
  run: ProbeRun;
  isRunning: boolean;
  /** The state of the files when a caller was last told to come back. */
  tree?: string | undefined;
}

/**
 * Probes that are running or whose reports await collection. The same call again joins its run, and starts no
 * other.
 */
export class ProbeRuns {
  readonly #root: Root;
  readonly #entries = new Map<string, Entry>();
  #isClosed = false;

  constructor(root: Root) {
    this.#root = root;
  }

  async wait(
    key: string,
    waitMs: number,
    plan: () => Promise<Plan>,
    onStart: (plan: Plan) => void,
  ): Promise<RunReport> {
    const patience = sleep(waitMs, undefined, { ref: false });
    const entry = (await this.#joinable(key)) ?? this.#start(key, await plan(), onStart);
    const report = await Promise.race([entry.run.report, patience]).catch((error: unknown) => {
      this.#forget(key, entry);
      throw error;
    });
    if (report) {
      this.#forget(key, entry);
      return report;
    }
    entry.tree = await this.#tree();
    return {
      status: "pending",
      output: entry.run.outputSoFar,
      notes: ["It is still running. Send the same call again."],
    };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#entries.values()].map(({ run }) => run.abandon()));
  }

  async #joinable(key: string): Promise<Entry | undefined> {
    const entry = this.#entries.get(key);
    if (entry?.tree === undefined || entry.tree === (await this.#tree())) return entry;
    this.#forget(key, entry);
    await entry.run.abandon();
    return undefined;
  }

  #start(key: string, plan: Plan, onStart: (plan: Plan) => void): Entry {
    if (this.#isClosed) throw new Failure("unavailable", "The relay is stopping.");
    // A double send can arrive while the first is still being planned.
    const twin = this.#entries.get(key);
    if (twin) return twin;
    if ([...this.#entries.values()].filter(({ isRunning }) => isRunning).length >= MAX_RUNS) {
      throw new Failure("rate_limited", `${MAX_RUNS} probes are running already. Wait for one to end.`);
    }

    onStart(plan);
    const entry: Entry = { run: new ProbeRun(plan), isRunning: true };
    this.#entries.set(key, entry);
    const onEnd = (): void => {
      entry.isRunning = false;
      setTimeout(() => this.#forget(key, entry), UNCOLLECTED_MS).unref();
    };
    entry.run.report.then(onEnd, onEnd);
    return entry;
  }

  #forget(key: string, entry: Entry): void {
    if (this.#entries.get(key) === entry) this.#entries.delete(key);
  }

  #tree(): Promise<string | undefined> {
    return treeState(this.#root).catch(() => undefined);
  }
}

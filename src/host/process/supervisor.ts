import { setTimeout as sleep } from "node:timers/promises";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import type { Child } from "./child.ts";

interface SupervisorOptions {
  name: string;
  child: Child;
  /** Once this is aborted, the child is not restarted. */
  stopping: AbortSignal;
  restart(): Promise<Child>;
  isLowOnDisk(): boolean;
  onRestart(): void;
  onProgress(message: string): void;
}

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 3000;
/** A child that ran this long was not in a crash loop, so the delay starts over. */
const STEADY_MS = 10_000;
const MAX_FAILED_STARTS = 5;

/** Keeps a child running. It gives up only on one that cannot start although the disk has room. */
export class Supervisor {
  /** Rejects when it gives up, and resolves after `stop()`. */
  readonly done: Promise<void>;
  child: Child;
  readonly #options: SupervisorOptions;
  #delayMs = FIRST_DELAY_MS;

  constructor(options: SupervisorOptions) {
    this.#options = options;
    this.child = options.child;
    this.done = this.#watch().catch((error: unknown) => {
      if (!options.stopping.aborted) throw error;
    });
  }

  /** Call it after aborting `stopping`. */
  async stop(): Promise<void> {
    await this.child.stop();
    await Promise.allSettled([this.done]);
    // A restart may have finished just as we were told to stop.
    await this.child.stop();
  }

  async #watch(): Promise<void> {
    const { name, stopping, onRestart, onProgress } = this.#options;
    while (!stopping.aborted) {
      const startedAt = Date.now();
      const how = await this.child.ended;
      if (Date.now() - startedAt > STEADY_MS) this.#delayMs = FIRST_DELAY_MS;
      // Wait before reporting a crash: a service manager may be stopping every process at once, including us.
      await this.#backOff();
      onProgress(`${name} stopped unexpectedly (${how}); restarting it.`);
      this.child = await this.#restart();
      onRestart();
      onProgress(`${name} is running again.`);
    }
  }

  async #restart(): Promise<Child> {
    const { name, restart, isLowOnDisk, onProgress } = this.#options;
    let [failures, waits] = [0, 0];
    for (;;) {
      try {
        return await restart();
      } catch (error) {
        if (isLowOnDisk()) {
          if (waits++ === 0) onProgress(`${name} cannot start while the disk is full. It will once there is room.`);
        } else if (++failures === MAX_FAILED_STARTS) {
          throw new Failure("internal", `${name} could not be restarted. ${getErrorMessage(error)}`, { cause: error });
        }
      }
      await this.#backOff();
    }
  }

  async #backOff(): Promise<void> {
    await sleep(this.#delayMs, undefined, { signal: this.#options.stopping });
    this.#delayMs = Math.min(this.#delayMs * 2, MAX_DELAY_MS);
  }
}

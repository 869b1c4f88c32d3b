import * as z from "zod";

export const DEFAULT_RATE = 300;
/** A quiet workspace saves up this many seconds of its rate, and may spend them at once. */
export const BURST_SECONDS = 30;
/** Several Workers together can overspend. The debt is capped at this many seconds of the rate. */
const DEBT_SECONDS = 60;
const NONE = "none";

export const RateSettings = z.object({
  DEJABUG_RATE_LIMIT: z
    .string()
    .regex(/^(?:none|[1-9]\d{0,6})$/, `must be a number of requests a second, such as ${DEFAULT_RATE}, or ${NONE}`)
    .optional(),
});
export type RateSettings = z.infer<typeof RateSettings>;

/** Requests a second for each workspace, or undefined for no limit. */
export function readRateLimit({ DEJABUG_RATE_LIMIT: setting }: RateSettings): number | undefined {
  return setting === NONE ? undefined : Number(setting ?? DEFAULT_RATE);
}

/**
 * A token bucket of one workspace's requests. Each Worker takes from its own, and tells the gate what it took when it
 * next asks about a credential. The gate's is charged for them all, and each Worker lowers its own to that.
 */
export class TokenBucket {
  readonly rate: number;
  #left: number;
  #at: number;
  #unreported = 0;

  constructor(rate: number, now: number) {
    this.rate = rate;
    this.#left = rate * BURST_SECONDS;
    this.#at = now;
  }

  /** Answers 0 when the request may go ahead, or else the seconds until one may. A refusal costs nothing. */
  take(now: number): number {
    this.#advance(now, 0);
    if (this.#left < 1) return Math.ceil((1 - this.#left) / this.rate);
    this.#left--;
    this.#unreported++;
    return 0;
  }

  /** Takes more for a request that has been let through. That can leave a debt. */
  takeMore(count: number, now: number): void {
    this.#advance(now, count);
    this.#unreported += count;
  }

  /** What has been taken since the last report. */
  report(now: number): number {
    this.#advance(now, 0);
    const taken = this.#unreported;
    this.#unreported = 0;
    return taken;
  }

  /** Counts requests that a Worker has let through already, and gives what is left. That can be a debt. */
  charge(taken: number, now: number): number {
    this.#advance(now, taken);
    return this.#left;
  }

  lowerTo(left: number, now: number): void {
    this.#advance(now, 0);
    this.#left = Math.min(this.#left, left);
  }

  #advance(now: number, spent: number): void {
    const seconds = Math.max(now - this.#at, 0) / 1_000;
    // The bucket has refilled since these were taken, so reporting them now would charge for them twice.
    if (seconds > BURST_SECONDS) this.#unreported = 0;
    const left = this.#left + seconds * this.rate - spent;
    this.#left = Math.max(Math.min(left, this.rate * BURST_SECONDS), -this.rate * DEBT_SECONDS);
    this.#at = now;
  }
}

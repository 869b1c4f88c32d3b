import { expect, test } from "vitest";
import { BURST_SECONDS, DEFAULT_RATE, readRateLimit, TokenBucket } from "../../src/core/rate-limit.ts";
import { OperatorSettings } from "../../src/core/settings.ts";

const served = (allowance: TokenBucket, requests: number, now: number) =>
  Array.from({ length: requests }, () => allowance.take(now)).filter((wait) => wait === 0).length;

test("the setting is a whole number of requests a second, or none", () => {
  expect([undefined, "25", "none"].map((DEJABUG_RATE_LIMIT) => readRateLimit({ DEJABUG_RATE_LIMIT }))).toEqual([
    DEFAULT_RATE,
    25,
    undefined,
  ]);
  for (const DEJABUG_RATE_LIMIT of ["0", "-1", "1.5", "10/s", "off"]) {
    expect(OperatorSettings.safeParse({ DEJABUG_RATE_LIMIT }).error?.message).toContain("requests a second");
  }
});

test("a burst is served, then only the rate, and refusals use nothing up", () => {
  const allowance = new TokenBucket(10, 0);
  expect(served(allowance, 1_000, 0)).toBe(10 * BURST_SECONDS);
  expect(allowance.take(0)).toBe(1);
  expect(served(allowance, 1_000, 2_000)).toBe(20);
  expect(served(allowance, 1_000, 1_000)).toBe(0);
  expect(served(allowance, 1_000, 3_600_000)).toBe(10 * BURST_SECONDS);
});

/** Ten minutes at a limit of 10, through Workers that each ask the gate every 3 s. */
function throughWorkers(count: number, eachPerSecond: number) {
  const gate = new TokenBucket(10, 0);
  const workers = Array.from({ length: count }, () => new TokenBucket(10, 0));
  let total = 0;
  for (let second = 0, now = 0; second < 600; now = ++second * 1_000) {
    for (const [index, worker] of workers.entries()) {
      if ((second + index) % 3 === 0) worker.lowerTo(gate.charge(worker.report(now), now), now);
      total += served(worker, eachPerSecond, now);
    }
  }
  return total;
}

test("Workers that are each under the limit are held to it together", () => {
  const total = throughWorkers(8, 5);
  expect(total).toBeGreaterThan(6_000);
  expect(total).toBeLessThan(6_000 * 1.1);
});

test("a workspace that keeps to its rate is never refused, through one Worker or several", () => {
  expect([throughWorkers(1, 10), throughWorkers(5, 2)]).toEqual([6_000, 6_000]);
});

test("a debt lengthens the wait, up to about a minute, and an old burst is not charged for", () => {
  const [gate, worker] = [new TokenBucket(10, 0), new TokenBucket(10, 0)];
  worker.lowerTo(gate.charge(1_000_000, 0), 0);
  expect(worker.take(0)).toBe(61);

  served(worker, 100, 600_000);
  expect(worker.report(700_000)).toBe(0);
});

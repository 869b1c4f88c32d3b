import { expect, onTestFinished, test, vi } from "vitest";
import { setAllowance, spendAllowance } from "../../durable-objects/gate/allowances.ts";
import { StorageMeter } from "../../durable-objects/gate/storage-meter.ts";
import { formatSize, parseSize } from "../../src/core/limits.ts";

function meterOver(measure, saved = new Map(), is_default = true) {
  const kv = { get: (key) => saved.get(key), put: (key, value) => saved.set(key, value) };
  return new StorageMeter(kv, { readStorageLimit: () => ({ limit: "1MB", is_default }) }, measure);
}

/** Whether a write was let in. */
async function write(meter: StorageMeter, bytes: number) {
  await meter.refresh("ws");
  if (meter.isFull()) return false;
  meter.reserve(bytes);
  return true;
}

test("the limit holds while Postgres is down, and across a restart then", async () => {
  const logged = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const measure = vi.fn().mockResolvedValueOnce({ own: 500_000, otherTeams: 0 }).mockRejectedValue(new Error("down"));
  const saved = new Map();
  const admitted = [];
  for (let n = 0; n < 4; n++) admitted.push(await write(meterOver(measure, saved), 200_000));
  expect(admitted).toEqual([true, true, true, false]);
});

test("small writes ask Postgres once", async () => {
  const measure = vi.fn().mockResolvedValue({ own: 0, otherTeams: 0 });
  const meter = meterOver(measure);
  for (let n = 0; n < 10; n++) await write(meter, 100);
  expect(measure).toHaveBeenCalledOnce();
});

test("fifty teams that share a limit pass it by a tenth at most", async () => {
  const stored = Array(50).fill(0);
  const total = () => stored.reduce((sum, each) => sum + each);
  const meters = stored.map((_, at) => meterOver(async () => ({ own: stored[at], otherTeams: total() - stored[at] })));
  for (let round = 0; round < 100; round++)
    for (const [at, meter] of meters.entries()) if (await write(meter, 500)) stored[at] += 500;
  expect(total()).toBeGreaterThanOrEqual(1_000_000);
  expect(total()).toBeLessThanOrEqual(1_100_000);
  expect(() => meters[0].reserve(1)).toThrow("The teams that one user made share it");
});

test("a team with a limit of its own shares nothing", async () => {
  const measure = async () => ({ own: 0, otherTeams: 9_000_000 });
  expect(await write(meterOver(measure, new Map(), false), 1)).toBe(true);
});

test("a Worker is allowed one step, and nothing in a workspace that is unmeasured or was last found full", async () => {
  const saved = new Map();
  const restart = (otherTeams: number) => meterOver(async () => ({ own: 0, otherTeams }), saved);
  expect(restart(0).readAllowance()).toBe(0);
  for (const [otherTeams, allowance] of [
    [0, 2_000],
    [999_500, 500],
    [1_000_000, 0],
    [0, 2_000],
  ]) {
    await restart(otherTeams).refresh("ws");
    expect(restart(0).readAllowance()).toBe(allowance);
  }
});

test("an allowance is for one workspace, and ends when it is spent or old", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  setAllowance("ws", 1_000);
  expect([spendAllowance("other", 1), spendAllowance("ws", 600), spendAllowance("ws", 600)]).toEqual([
    false,
    true,
    false,
  ]);
  vi.advanceTimersByTime(3_001);
  expect(spendAllowance("ws", 1)).toBe(false);
});

test("sizes are read and written in decimal units", () => {
  expect(["0KB", "1.5 mb", "2GB", "none"].map(parseSize)).toEqual([0, 1.5e6, 2e9, Number.POSITIVE_INFINITY]);
  expect([0, 1_540, 2e9, 5e15].map(formatSize)).toEqual(["0 KB", "1.5 KB", "2 GB", "5000 TB"]);
  for (const mistake of ["", "5", "-1GB", "1GB:soft", "GB"]) expect(() => parseSize(mistake)).toThrow("500MB");
});

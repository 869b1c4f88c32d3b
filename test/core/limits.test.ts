import { expect, test } from "vitest";
import { Failure } from "../../src/core/failure.ts";
import {
  defaultLimit,
  findHardLimitRefusal,
  findSoftLimitWarning,
  formatResetTime,
  LimitChanges,
  type LimitUsage,
  type Period,
  parseLimit,
  periodDays,
} from "../../src/core/limits.ts";
import { OperatorSettings } from "../../src/core/settings.ts";

const NOW = Date.parse("2027-03-14T15:00:00Z");
const [TOMORROW, NEXT_MONTH] = ["2027-03-15T00:00:00Z", "2027-04-01T00:00:00Z"];

function standing(period: Period, limit: string, used: number, running = 0): LimitUsage {
  return { period, limit, is_default: false, used, running, resets_at: formatResetTime(period, NOW) };
}

test.each([
  ["10", { answers: 10, isSoft: false }],
  ["0", { answers: 0, isSoft: false }],
  ["1000:soft", { answers: 1000, isSoft: true }],
  ["none", undefined],
])("%s is a limit", (notation, limit) => {
  expect(parseLimit(notation)).toEqual(limit);
});

test.each(["", "-1", "1.5", "1e3", "010", "1,000", "10\n", "10:hard", ":soft", "none:soft", "ten", "9".repeat(20)])(
  "%j is no limit, and the error shows what would be",
  (notation) => {
    expect(() => parseLimit(notation)).toThrow("1000:soft");
    expect(OperatorSettings.safeParse({ DEJABUG_DAILY_LIMIT: notation }).error?.message).toContain("1000:soft");
    expect(LimitChanges.safeParse({ monthly: notation }).error?.message).toContain("1000:soft");
  },
);

test("`default` can be a workspace's limit but not the gateway's, which is none until it is set", () => {
  expect(LimitChanges.safeParse({ daily: "default" }).success).toBe(true);
  expect(OperatorSettings.safeParse({ DEJABUG_MONTHLY_LIMIT: "default" }).success).toBe(false);
  const settings = { DEJABUG_MONTHLY_LIMIT: "5" };
  expect([defaultLimit(settings, "daily"), defaultLimit(settings, "monthly")]).toEqual(["none", "5"]);
});

test.each([
  ["2027-01-31T23:59:59.999Z", "2027-02-01", "2027-02-01", 31],
  ["2027-02-01T00:00:00.000Z", "2027-02-02", "2027-03-01", 28],
  ["2028-02-28T12:00:00.000Z", "2028-02-29", "2028-03-01", 29],
  ["2027-12-31T23:59:59.999Z", "2028-01-01", "2028-01-01", 31],
  ["2027-12-31T20:00:00-05:00", "2028-01-02", "2028-02-01", 31],
])("at %s the day resets on %s and the month on %s", (time, day, month, length) => {
  const now = Date.parse(time);
  expect([formatResetTime("daily", now), formatResetTime("monthly", now)]).toEqual([
    `${day}T00:00:00Z`,
    `${month}T00:00:00Z`,
  ]);
  const { first, next } = periodDays("monthly", now);
  expect(next - first).toBe(length);
});

test("a hard limit refuses once it is full, and says when it resets and not to retry", () => {
  expect(findHardLimitRefusal([standing("daily", "10", 9), standing("monthly", "none", 500)])).toBeUndefined();
  expect(findHardLimitRefusal([standing("daily", "10", 10), standing("monthly", "100", 10)])).toBe(
    `This workspace has reached its daily limit of 10 debug_error answers. It resets at ${TOMORROW}. Do not retry before then, unless the gateway's operator raises the limit. lookup_error and debug_investigate stay free.`,
  );
  expect(new Failure("limit_reached", "").retryable).toBe(false);
});

test("running calls fill a hard limit, and not a soft one", () => {
  expect(findHardLimitRefusal([standing("daily", "10", 7, 3)])).toContain("still running");
  expect(findSoftLimitWarning([standing("daily", "10:soft", 7, 3)])).toBeUndefined();
});

test("a soft limit warns from its last answer on, and refuses nothing", () => {
  const at = (used: number) => [standing("daily", "2:soft", used)];
  expect(findSoftLimitWarning(at(1))).toBeUndefined();
  expect(findSoftLimitWarning(at(2))).toMatch(`reached its soft daily limit of 2`);
  expect(findSoftLimitWarning(at(3))).toMatch(new RegExp(`passed .* 3 used.*${TOMORROW}`));
  expect(findHardLimitRefusal(at(3))).toBeUndefined();
});

test("of two limits reached at once, the later reset is given, but a soft one never delays a hard one", () => {
  const both = (daily: string, monthly: string) => [standing("daily", daily, 5), standing("monthly", monthly, 9)];
  expect(findHardLimitRefusal(both("5", "9"))).toMatch(new RegExp(`monthly limit of 9 .*${NEXT_MONTH}`));
  expect(findSoftLimitWarning(both("5:soft", "9:soft"))).toContain(NEXT_MONTH);
  expect(findHardLimitRefusal(both("5", "9:soft"))).toContain(TOMORROW);
  expect(findSoftLimitWarning(both("5", "9"))).toBeUndefined();
});

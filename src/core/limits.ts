import * as z from "zod";
import { formatCount } from "./text/counted.ts";

export const PERIODS = ["daily", "monthly"] as const;
export type Period = (typeof PERIODS)[number];

const NO_LIMIT = "none";
/** Drops a workspace's own limit, so that the gateway's applies again. */
export const DEFAULT_LIMIT = "default";

const DAY_MS = 86_400_000;
const COUNTED = /^(0|[1-9]\d{0,8})(:soft)?$/;
const EXAMPLES = "must be a whole number like 10, a soft limit like 1000:soft";

const isNotation = (text: string): boolean => text === NO_LIMIT || COUNTED.test(text);

const Notation = z.string(`${EXAMPLES}, or none`).refine(isNotation, `${EXAMPLES}, or none`);
const Change = z.string().refine((text) => text === DEFAULT_LIMIT || isNotation(text), `${EXAMPLES}, none or default`);

/** For each workspace that has no limit of its own. */
export const LimitSettings = z.object({
  DEJABUG_DAILY_LIMIT: Notation.optional(),
  DEJABUG_MONTHLY_LIMIT: Notation.optional(),
});
export type LimitSettings = z.infer<typeof LimitSettings>;

/** A period that is left out keeps its limit. */
export const LimitChanges = z.strictObject({ daily: Change.optional(), monthly: Change.optional() });
export type LimitChanges = z.infer<typeof LimitChanges>;

/** The limits that a workspace has been given in place of the gateway's. */
export const OwnLimits = z.object({ daily: Notation.optional(), monthly: Notation.optional() });
export type OwnLimits = z.infer<typeof OwnLimits>;

export const LimitsSaved = z.object({ type: z.literal("limits_saved"), workspaceId: z.string(), limits: OwnLimits });
export type LimitsSaved = z.infer<typeof LimitsSaved>;

/** A workspace's limit and use in the current day or month. */
export const LimitUsage = z.object({
  period: z.enum(PERIODS),
  limit: z.string(),
  is_default: z.boolean(),
  used: z.number(),
  /** Calls that have begun, and may yet be counted. */
  running: z.number(),
  resets_at: z.string(),
});
export type LimitUsage = z.infer<typeof LimitUsage>;

interface Limit {
  answers: number;
  isSoft: boolean;
}

type IsReached = (usage: LimitUsage, limit: Limit) => boolean;

/** Undefined for no limit. A mistake throws, so that it can never read as unlimited. */
export function parseLimit(notation: string): Limit | undefined {
  const [, answers, soft] = COUNTED.exec(Notation.parse(notation)) ?? [];
  return answers === undefined ? undefined : { answers: Number(answers), isSoft: soft !== undefined };
}

export function defaultLimit(settings: LimitSettings, period: Period): string {
  return (period === "daily" ? settings.DEJABUG_DAILY_LIMIT : settings.DEJABUG_MONTHLY_LIMIT) ?? NO_LIMIT;
}

/** UTC days since 1970. */
export function toDayNumber(time: number): number {
  return Math.floor(time / DAY_MS);
}

/** The first day of the period that `now` is in, and of the next. */
export function periodDays(period: Period, now: number): { first: number; next: number } {
  if (period === "daily") return { first: toDayNumber(now), next: toDayNumber(now) + 1 };
  const date = new Date(now);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth()];
  return { first: toDayNumber(Date.UTC(year, month)), next: toDayNumber(Date.UTC(year, month + 1)) };
}

export function formatResetTime(period: Period, now: number): string {
  return new Date(periodDays(period, now).next * DAY_MS).toISOString().replace(".000", "");
}

/** Why one more call may not begin, if a hard limit has no room for it. */
export function findHardLimitRefusal(usages: LimitUsage[]): string | undefined {
  const isFull: IsReached = ({ used, running }, { answers, isSoft }) => !isSoft && used + running >= answers;
  const full = findReachedLimit(usages, isFull);
  if (!full) return undefined;
  const { period, used, resets_at, answers } = full;
  const counting = used < answers ? ", counting calls that are still running" : "";
  return `This workspace has reached its ${period} limit of ${formatCount(answers, "debug_error answer")}${counting}. It resets at ${resets_at}. Do not retry before then, unless the gateway's operator raises the limit. lookup_error and debug_investigate stay free.`;
}

/** What to add to an answer, if a soft limit is reached or passed. */
export function findSoftLimitWarning(usages: LimitUsage[]): string | undefined {
  const met = findReachedLimit(usages, ({ used }, { answers, isSoft }) => isSoft && used >= answers);
  if (!met) return undefined;
  const { period, used, resets_at, answers } = met;
  return `This workspace has ${used > answers ? "passed" : "reached"} its soft ${period} limit of ${formatCount(answers, "debug_error answer")}, with ${used} used. A soft limit refuses nothing. It resets at ${resets_at}.`;
}

/** When both limits are reached it gives the monthly one, since the daily reset would not help. */
function findReachedLimit(usages: LimitUsage[], isReached: IsReached): (LimitUsage & Limit) | undefined {
  const reached = usages.flatMap((usage) => {
    const limit = parseLimit(usage.limit);
    return limit && isReached(usage, limit) ? [{ ...usage, ...limit }] : [];
  });
  return reached.find(({ period }) => period === "monthly") ?? reached[0];
}

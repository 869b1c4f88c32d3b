import * as z from "zod";
import { Failure } from "./failure.ts";
import { formatCount } from "./text/counted.ts";

export const PERIODS = ["daily", "monthly"] as const;
export type Period = (typeof PERIODS)[number];
export const LIMIT_NAMES = [...PERIODS, "storage"] as const;

const NO_LIMIT = "none";
/** Drops a workspace's own limit, so that the gateway's applies again. */
export const DEFAULT_LIMIT = "default";

export const DAY_MS = 86_400_000;
const COUNTED = /^(0|[1-9]\d{0,8})(:soft)?$/;
const EXAMPLES = "must be a whole number like 10, a soft limit like 1000:soft";

const isNotation = (text: string): boolean => text === NO_LIMIT || COUNTED.test(text);

const Notation = z.string(`${EXAMPLES}, or none`).refine(isNotation, `${EXAMPLES}, or none`);
const Change = z.string().refine((text) => text === DEFAULT_LIMIT || isNotation(text), `${EXAMPLES}, none or default`);

/** Room for 100,000 errors and 100,000 sessions together, about twice over. */
export const DEFAULT_STORAGE = "2GB";
const UNITS = ["KB", "MB", "GB", "TB"];
const SIZE = /^(\d{1,6}(?:\.\d{1,3})?) ?([KMGT]B)$/i;
const SIZES = "must be a size like 500MB or 20GB";

const isSize = (text: string): boolean => text === NO_LIMIT || SIZE.test(text);

const Size = z.string(`${SIZES}, or none`).refine(isSize, `${SIZES}, or none`);
const SizeChange = z.string().refine((text) => text === DEFAULT_LIMIT || isSize(text), `${SIZES}, none or default`);

/** For each workspace that has no limit of its own. */
export const LimitSettings = z.object({
  DEJABUG_DAILY_LIMIT: Notation.optional(),
  DEJABUG_MONTHLY_LIMIT: Notation.optional(),
  DEJABUG_STORAGE_LIMIT: Size.optional(),
});
export type LimitSettings = z.infer<typeof LimitSettings>;

/** A limit that is left out stays as it is. */
export const LimitChanges = z.strictObject({
  daily: Change.optional(),
  monthly: Change.optional(),
  storage: SizeChange.optional(),
});
export type LimitChanges = z.infer<typeof LimitChanges>;

/** The limits that a workspace has been given in place of the gateway's. */
export const OwnLimits = z.object({
  daily: Notation.optional(),
  monthly: Notation.optional(),
  storage: Size.optional(),
});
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

export const StorageUsage = z.object({
  limit: z.string(),
  is_default: z.boolean(),
  used_bytes: z.number(),
  /** The teams that one user made share the default limit. This is what the others hold. */
  other_teams_bytes: z.number(),
});
export type StorageUsage = z.infer<typeof StorageUsage>;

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

/** In bytes, and infinite for no limit. A mistake throws. */
export function parseSize(notation: string): number {
  const [, amount, unit = ""] = SIZE.exec(Size.parse(notation)) ?? [];
  if (amount === undefined) return Number.POSITIVE_INFINITY;
  return Math.round(Number(amount) * 1_000 ** (UNITS.indexOf(unit.toUpperCase()) + 1));
}

export function formatSize(bytes: number): string {
  const power = Math.min(Math.max(Math.floor(Math.log10(bytes) / 3), 1), UNITS.length);
  return `${Number((bytes / 1_000 ** power).toFixed(1))} ${UNITS[power - 1]}`;
}

export function isStorageFull({ limit, used_bytes, other_teams_bytes }: StorageUsage): boolean {
  return used_bytes + other_teams_bytes >= parseSize(limit);
}

export function describeStorageRefusal({ limit, other_teams_bytes: others }: StorageUsage): string {
  const shared = others > 0 ? ` The teams that one user made share it, and the others hold ${formatSize(others)}.` : "";
  return `This workspace is at its storage limit of ${formatSize(parseSize(limit))}. Delete projects, errors or sessions, or ask the operator for more.${shared} \`dejabug project delete\` frees the most, and the operator's command is \`dejabug admin limit WORKSPACE --storage SIZE\`. lookup_error, debug_investigate and searches still work.`;
}

/** What each row counts for beside its text, since it is also indexed. The migration of `storage_use` has it too. */
const ROW_BYTES = 500;

/** About what storing a row, or a list of rows, adds to a workspace's use. */
export function estimateBytes(stored: object): number {
  return (
    new TextEncoder().encode(JSON.stringify(stored)).length + ROW_BYTES * (Array.isArray(stored) ? stored.length : 1)
  );
}

/** For `catch`, where a read also stores something: at a limit it stores nothing, and still answers. */
export function ignoreLimit(error: unknown): undefined {
  if (error instanceof Failure && error.code === "limit_reached") return undefined;
  throw error;
}

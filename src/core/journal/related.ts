import type { SessionRow } from "./rows.ts";

export const REASONS = ["tag", "error_type", "language", "framework"] as const;
const MAX_GROUPS = 10;

export interface RelatedGroup {
  reason: (typeof REASONS)[number];
  value: string;
  session_ids: string[];
  count: number;
}

/** What two or more of these sessions have in common, the largest group first. */
export function relatedGroups(sessions: SessionRow[]): RelatedGroup[] {
  const groups = REASONS.flatMap((reason) => {
    const members = new Map<string, string[]>();
    for (const session of sessions) {
      for (const value of new Set(reason === "tag" ? session.tags : [session[reason]])) {
        if (value) members.set(value, [...(members.get(value) ?? []), session.id]);
      }
    }
    return [...members].map(([value, session_ids]) => ({ reason, value, session_ids, count: session_ids.length }));
  });
  return groups
    .filter(({ count }) => count > 1)
    .sort((a, b) => b.count - a.count || a.reason.localeCompare(b.reason) || a.value.localeCompare(b.value))
    .slice(0, MAX_GROUPS);
}

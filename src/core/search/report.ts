import type { Session } from "../journal/rows.ts";
import { printable, shorten } from "../text/printable.ts";

export const REASONS = ["tag", "error_type", "language", "framework"] as const;
const MAX_GROUPS = 10;
const LINE_CHARS = 200;

export interface RelatedGroup {
  reason: (typeof REASONS)[number];
  value: string;
  session_ids: string[];
  count: number;
}

/** What two or more of these sessions have in common, the largest group first. */
export function groupRelated(sessions: Session[]): RelatedGroup[] {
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

interface Report {
  query: string;
  offset: number;
  hasMore: boolean;
  sessions: Session[];
  groups: RelatedGroup[];
}

/** A page of hits, to paste into an incident's write-up. */
export function formatMarkdown({ query, offset, hasMore, sessions, groups }: Report): string {
  const numbers = new Map(sessions.map(({ id }, at) => [id, offset + at + 1]));
  const related = groups.map(
    ({ reason, value, session_ids }) =>
      `- ${reason} ${escapeLine(value)}: hits ${session_ids.map((id) => numbers.get(id)).join(", ")}`,
  );
  return [
    `# Sessions that match: ${escapeLine(query)}`,
    sessions.flatMap((session, at) => formatHit(session, offset + at + 1)).join("\n") || "None.",
    ...(hasMore ? [`More follow from offset ${offset + sessions.length}.`] : []),
    ...(related.length > 0 ? ["## In common", related.join("\n")] : []),
  ].join("\n\n");
}

function formatHit({ id, title, status, language, framework, error_type, fixes }: Session, number: number): string[] {
  const facts = [status, language, framework, error_type].filter(Boolean).join(", ");
  const fix = fixes.findLast(({ worked }) => worked);
  const marker = `${number}. `;
  return [
    `${marker}**${escapeLine(title)}** (${escapeLine(id)}): ${escapeLine(facts)}`,
    ...(fix ? [`${" ".repeat(marker.length)}- Fixed by: ${escapeLine(fix.description)}`] : []),
  ];
}

/** One line, in which a stored text can make no heading, link, image or tag. */
function escapeLine(text: string): string {
  return shorten(printable(text).replace(/\s+/g, " ").trim(), LINE_CHARS).replace(/[\\`*_[\]<>&~]/g, "\\$&");
}

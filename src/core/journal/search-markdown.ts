import { printable, shorten } from "../text/printable.ts";
import type { RelatedGroup } from "./related.ts";
import type { Session } from "./rows.ts";

const LINE_CHARS = 200;

interface Report {
  query: string;
  offset: number;
  hasMore: boolean;
  sessions: Session[];
  groups: RelatedGroup[];
}

/** A page of hits, to paste into an incident's write-up. */
export function searchMarkdown({ query, offset, hasMore, sessions, groups }: Report): string {
  const numbers = new Map(sessions.map(({ id }, at) => [id, offset + at + 1]));
  const related = groups.map(
    ({ reason, value, session_ids }) =>
      `- ${reason} ${inline(value)}: hits ${session_ids.map((id) => numbers.get(id)).join(", ")}`,
  );
  return [
    `# Sessions that match: ${inline(query)}`,
    sessions.flatMap((session, at) => item(session, offset + at + 1)).join("\n") || "None.",
    ...(hasMore ? [`More follow from offset ${offset + sessions.length}.`] : []),
    ...(related.length > 0 ? ["## In common", related.join("\n")] : []),
  ].join("\n\n");
}

function item({ id, title, status, language, framework, error_type, fixes }: Session, number: number): string[] {
  const facts = [status, language, framework, error_type].filter(Boolean).join(", ");
  const fix = fixes.findLast(({ worked }) => worked);
  const marker = `${number}. `;
  return [
    `${marker}**${inline(title)}** (${inline(id)}): ${inline(facts)}`,
    ...(fix ? [`${" ".repeat(marker.length)}- Fixed by: ${inline(fix.description)}`] : []),
  ];
}

/** One line, in which a stored text can make no heading, link, image or tag. */
function inline(text: string): string {
  return shorten(printable(text).replace(/\s+/g, " ").trim(), LINE_CHARS).replace(/[\\`*_[\]<>&~]/g, "\\$&");
}

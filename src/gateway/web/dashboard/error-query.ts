import * as z from "zod";
import { LANGUAGES } from "../../../core/errors/language.ts";
import { isProjectId } from "../../../core/ids.ts";
import { CHARS } from "../../../core/journal/rows.ts";
import { MEMORY_STATES } from "../../../core/memory/record.ts";
import type { ListPlace } from "../../services/search/errors.ts";

/** As for `search_sessions`, so that a pasted trace fits. */
export const SEARCH_CHARS = CHARS.long;
export const SORTS = { last_seen: "Last seen", most_seen: "Most seen" } as const;

const CURSOR = /^(\d{1,9})\.(\d{1,16})\.(prj_[0-9a-f]+)\.(v\d{1,3}:(?:weak-)?[0-9a-f]{32})$/;

const Cursor = z
  .string()
  .max(120)
  .regex(CURSOR, "it is not a place in this list")
  .transform((text): ListPlace => {
    const [, count, time, projectId = "", signature = ""] = CURSOR.exec(text) ?? [];
    return { seenCount: Number(count), lastSeenAt: Number(time), projectId, signature };
  });

export const ListedState = z.enum(MEMORY_STATES).exclude(["unseen"]);

export const ErrorsQuery = z.object({
  q: z.string().max(SEARCH_CHARS).optional(),
  project: z.string().refine(isProjectId, "it is not a project's id").optional(),
  state: ListedState.optional(),
  language: z.enum(LANGUAGES).optional(),
  sort: z.enum(["last_seen", "most_seen"]).optional(),
  after: Cursor.optional(),
});
export type ErrorsQuery = z.output<typeof ErrorsQuery>;

export function formatCursor({ seenCount, lastSeenAt, projectId, signature }: ListPlace): string {
  return [seenCount, lastSeenAt, projectId, signature].join(".");
}

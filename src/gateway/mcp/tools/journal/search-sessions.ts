import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { CHARS, storedName, storedText } from "../../../../core/journal/rows.ts";
import { formatMarkdown, groupRelated, REASONS } from "../../../../core/search/report.ts";
import { findProjectFilter } from "../../../services/journal/sessions.ts";
import { requirePreset } from "../../../services/search/presets.ts";
import { CLOSEST_WINDOW, type FoundSessions, searchSessions as search } from "../../../services/search/sessions.ts";
import { collectNotes, projectFields } from "../shared/parameters.ts";
import { defineTool } from "../shared/tool.ts";
import { filters, HitFields, offset } from "./paging.ts";
import { narrowing, READS, toSessionFields } from "./shared.ts";

const DEFAULT_LIMIT = 10;

export const searchSessions = defineTool({
  ...READS,
  name: "search_sessions",
  title: "Search sessions",
  description: "Search sessions by the words of their errors, traces, fixes and commands. Hits carry their fixes.",
  input: z.strictObject({
    query: storedText(CHARS.long, 1).optional(),
    preset: storedName(CHARS.label).optional().describe("A saved search. Other arguments override it."),
    ...filters,
    limit: z.int().min(1).max(50).optional().describe(`Default ${DEFAULT_LIMIT}, up to 50.`),
    offset,
    include_related: z.boolean().default(true),
    markdown: z.boolean().default(false),
    ...narrowing,
  }),
  output: z.object({
    count: z.number(),
    results: z.array(HitFields.extend({ _score: z.number().describe("Lower is better.") })),
    pagination: z.object({
      limit: z.number(),
      offset: z.number(),
      returned: z.number(),
      has_more: z.boolean(),
      next_offset: z.number().nullable(),
      truncated: z.boolean().describe("No session had every word, and only the closest few are listed."),
      window_limit: z.number().nullable().describe("How few."),
    }),
    related_groups: z
      .array(
        z.object({ reason: z.enum(REASONS), value: z.string(), session_ids: z.array(z.string()), count: z.number() }),
      )
      .describe("What hits on this page have in common."),
    markdown: z.string().optional(),
    notes: projectFields.notes,
  }),

  async handler({ preset: name, offset, include_related, markdown, project, projectRoot, ...given }, context) {
    const [preset, projectId] = await Promise.all([
      name === undefined ? undefined : requirePreset(context, name),
      findProjectFilter(context, { project, projectRoot }),
    ]);
    const query = given.query ?? preset?.query;
    if (query === undefined) throw new Failure("invalid_argument", "Pass query, or the name of a preset.");
    const limit = given.limit ?? preset?.limit ?? DEFAULT_LIMIT;
    const filter = {
      projectId,
      language: given.language ?? preset?.language ?? undefined,
      framework: given.framework ?? preset?.framework ?? undefined,
      status: given.status ?? preset?.status ?? undefined,
    };

    const found = await search(context, query, filter, { offset, limit: limit + 1 });
    const [hits, hasMore] = [found.hits.slice(0, limit), found.hits.length > limit];
    const sessions = hits.map(({ session }) => session);
    const groups = include_related ? groupRelated(sessions) : [];
    const truncated = found.how === "closest of many";
    return {
      count: hits.length,
      results: hits.map(({ session, score }) => ({ ...toSessionFields(session), _score: score })),
      pagination: {
        limit,
        offset,
        returned: hits.length,
        has_more: hasMore,
        next_offset: hasMore ? offset + limit : null,
        truncated,
        window_limit: truncated ? CLOSEST_WINDOW : null,
      },
      related_groups: groups,
      markdown: markdown ? formatMarkdown({ query, offset, hasMore, sessions, groups }) : undefined,
      notes: explainSearch(found),
    };
  },
});

function explainSearch({ hits, respelt, how }: FoundSessions): string[] | undefined {
  if (how === "no words") return ["The query has no letters or digits, and punctuation is not searched."];
  if (hits.length === 0) return undefined;
  return collectNotes(
    ...respelt.map(([typed, ...others]) => `No session has "${typed}", so it was read as "${others.join('" or "')}".`),
    how !== "every word" && "No session has every word. These have the most.",
  );
}

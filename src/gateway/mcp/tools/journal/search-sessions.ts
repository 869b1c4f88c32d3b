import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { REASONS, relatedGroups } from "../../../../core/journal/related.ts";
import { CHARS, kept, keptName, type PresetRow } from "../../../../core/journal/rows.ts";
import { searchMarkdown } from "../../../../core/journal/search-markdown.ts";
import { listPresets } from "../../../../db/journal/presets.ts";
import { CLOSEST_WINDOW, type Found, searchSessions as search } from "../../../../db/journal/search-query.ts";
import type { Journal } from "../../../../db/journal/sessions.ts";
import { notesOf, projectFields } from "../shared/parameters.ts";
import { defineTool } from "../tool.ts";
import { filters, HitFields, offset } from "./paging.ts";
import { fieldsOf, narrowedTo, narrowing, READS } from "./shared.ts";

const DEFAULT_LIMIT = 10;

export const searchSessions = defineTool({
  ...READS,
  name: "search_sessions",
  title: "Search sessions",
  description: "Search sessions by the words of their errors, traces, fixes and commands. Hits carry their fixes.",
  input: z.strictObject({
    query: kept(CHARS.long, 1).optional(),
    preset: keptName(CHARS.label).optional().describe("A saved search. Other arguments override it."),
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
      name === undefined ? undefined : requirePreset(context.journal, name),
      narrowedTo({ project, projectRoot }, context),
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

    const found = await search(context.journal, query, filter, { offset, limit: limit + 1 });
    const [hits, hasMore] = [found.hits.slice(0, limit), found.hits.length > limit];
    const sessions = hits.map(({ session }) => session);
    const groups = include_related ? relatedGroups(sessions) : [];
    const truncated = found.how === "closest of many";
    return {
      count: hits.length,
      results: hits.map(({ session, score }) => ({ ...fieldsOf(session), _score: score })),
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
      markdown: markdown ? searchMarkdown({ query, offset, hasMore, sessions, groups }) : undefined,
      notes: notesOn(found),
    };
  },
});

async function requirePreset(journal: Journal, name: string): Promise<PresetRow> {
  const [preset] = await listPresets(journal, name);
  if (!preset) throw new Failure("PRESET_NOT_FOUND", "No preset has that name. list_search_presets gives the names.");
  return preset;
}

function notesOn({ hits, respelt, how }: Found): string[] | undefined {
  if (how === "no words") return ["The query has no letters or digits, and punctuation is not searched."];
  if (hits.length === 0) return undefined;
  return notesOf(
    ...respelt.map(([typed, ...others]) => `No session has "${typed}", so it was read as "${others.join('" or "')}".`),
    how !== "every word" && "No session has every word. These have the most.",
  );
}

import * as z from "zod";
import { Failure } from "../../../../core/failure.ts";
import { CHARS, STATUSES, storedName, storedText } from "../../../../core/journal/rows.ts";
import { formatMarkdown, groupRelated, REASONS } from "../../../../core/search/report.ts";
import { findProjectFilter } from "../../../services/journal/sessions.ts";
import * as search from "../../../services/search/sessions.ts";
import { collectNotes, projectFields } from "../shared/answers.ts";
import { projectParameters } from "../shared/parameters.ts";
import { defineTool, type Tool } from "../shared/tool.ts";
import { DELETES, narrowing, READS, SessionFields, toSessionFields, WRITES } from "./shared.ts";

const name = storedName(CHARS.label);
const label = storedText(CHARS.label).optional();

const filters = { language: label, framework: label, status: z.enum(STATUSES).optional() };

const offset = z.int().min(0).max(1e9).default(0);

const HitFields = SessionFields.extend({
  fixes: SessionFields.shape.fixes.describe(`Up to ${search.FIXES_IN_HIT}: those that worked, then the latest.`),
  commands: SessionFields.shape.commands.describe("Left empty. get_session has them."),
});

const ids = z.array(z.string());
const Group = z.object({ reason: z.enum(REASONS), value: z.string(), session_ids: ids, count: z.number() });

const DEFAULT_LIMIT = 10;

export const searchSessions = defineTool({
  ...READS,
  name: "search_sessions",
  title: "Search sessions",
  description: "Search sessions by the words of their errors, traces, fixes and commands. Hits carry their fixes.",
  input: z.strictObject({
    query: storedText(CHARS.long, 1).optional(),
    preset: name.optional().describe("A saved search. Other arguments override it."),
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
    related_groups: z.array(Group).describe("What hits on this page have in common."),
    markdown: z.string().optional(),
    notes: projectFields.notes,
  }),

  async handler({ preset: name, offset, include_related, markdown, project, projectRoot, ...given }, context) {
    const [preset, projectId] = await Promise.all([
      name === undefined ? undefined : search.requirePreset(context, name),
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

    const found = await search.searchSessions(context, query, filter, { offset, limit: limit + 1 });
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
        window_limit: truncated ? search.CLOSEST_WINDOW : null,
      },
      related_groups: groups,
      markdown: markdown ? formatMarkdown({ query, offset, hasMore, sessions, groups }) : undefined,
      notes: explainSearch(found),
    };
  },
});

export const findSimilarErrors = defineTool({
  ...READS,
  name: "find_similar_errors",
  title: "Find similar errors",
  description: "Sessions whose error is most like this one, with their fixes.",
  input: z.strictObject({
    error_message: storedText(CHARS.long),
    limit: z.int().min(1).max(20).default(5).describe("Up to 20."),
    ...narrowing,
  }),
  output: z.object({
    found: z.number(),
    message: z.string(),
    results: z.array(z.object({ session: HitFields, similarity: z.number().describe("100 for the same words.") })),
  }),

  async handler({ error_message, limit, ...where }, context) {
    const filter = { projectId: await findProjectFilter(context, where) };
    const hits = await search.findSimilarSessions(context, error_message, filter, limit);
    const results = hits.map(({ session, score }) => ({
      session: toSessionFields(session),
      similarity: Math.floor(score * 100),
    }));
    const message =
      results.length > 0
        ? "The most alike is first. Similar words need not mean the same cause."
        : "No session has a similar error. search_sessions also looks in fixes, commands and stack traces.";
    return { found: results.length, message, results };
  },
});

export const listSessions = defineTool({
  ...READS,
  name: "list_sessions",
  title: "List sessions",
  description: "Sessions, newest first, without their fixes and commands.",
  input: z.strictObject({
    ...filters,
    limit: z.int().min(1).max(100).default(20).describe("Up to 100."),
    offset,
    ...narrowing,
  }),
  output: z.object({
    count: z.number(),
    sessions: z.array(SessionFields),
    next_offset: z.number().nullable().describe("Null on the last page."),
  }),

  async handler({ limit, offset, project, projectRoot, ...given }, context) {
    const filter = { ...given, projectId: await findProjectFilter(context, { project, projectRoot }) };
    const found = await search.listSessions(context, filter, { offset, limit: limit + 1 });
    const sessions = found.slice(0, limit).map(toSessionFields);
    return { count: sessions.length, sessions, next_offset: found.length > limit ? offset + limit : null };
  },
});

const Preset = z.object({
  name: z.string(),
  query: z.string(),
  language: z.string().nullable(),
  framework: z.string().nullable(),
  status: z.enum(STATUSES).nullable(),
  limit: z.number(),
  created_at: z.number(),
  updated_at: z.number(),
});

const saveSearchPreset = defineTool({
  ...WRITES,
  name: "save_search_preset",
  title: "Save a search",
  description: "Save or replace a named search, for the whole workspace. Run it as search_sessions' preset.",
  input: z.strictObject({
    name,
    query: storedText(CHARS.long, 1),
    ...filters,
    limit: z.int().min(1).max(50).default(10).describe("Up to 50."),
    ...projectParameters,
  }),
  output: z.object({ success: z.boolean(), preset: Preset }),

  async handler({ name, query, language = null, framework = null, status = null, limit }, context) {
    const preset = await search.storePreset(context, { name, query, language, framework, status, limit });
    return { success: true, preset };
  },
});

const listSearchPresets = defineTool({
  ...READS,
  name: "list_search_presets",
  title: "List saved searches",
  description: "The workspace's saved searches.",
  input: z.strictObject({ offset, ...projectParameters }),
  output: z.object({
    count: z.number().describe("All that the workspace has."),
    presets: z.array(Preset).describe("The last changed first, up to 200."),
    next_offset: z.number().optional().describe("Present while there are more."),
  }),

  async handler({ offset }, context) {
    const { count, presets } = await search.readPresets(context, offset);
    const end = offset + presets.length;
    return { count, presets, next_offset: end < count ? end : undefined };
  },
});

const removeSearchPreset = defineTool({
  ...DELETES,
  name: "remove_search_preset",
  title: "Remove a saved search",
  description: "Remove a saved search.",
  input: z.strictObject({ name, ...projectParameters }),
  output: z.object({ success: z.boolean(), name: z.string(), deleted: z.boolean() }),

  async handler({ name }, context) {
    await search.removePreset(context, name);
    return { success: true, name, deleted: true };
  },
});

export const SEARCH_TOOLS: Tool[] = [searchSessions, findSimilarErrors, listSessions];
export const PRESET_TOOLS: Tool[] = [saveSearchPreset, listSearchPresets, removeSearchPreset];

function explainSearch({ hits, respelt, how }: search.FoundSessions): string[] | undefined {
  if (how === "no words") return ["The query has no letters or digits, and punctuation is not searched."];
  if (hits.length === 0) return undefined;
  return collectNotes(
    ...respelt.map(([typed, ...others]) => `No session has "${typed}", so it was read as "${others.join('" or "')}".`),
    how !== "every word" && "No session has every word. These have the most.",
  );
}

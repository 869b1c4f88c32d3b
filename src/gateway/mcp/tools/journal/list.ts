import * as z from "zod";
import { findProjectFilter } from "../../../services/journal/sessions.ts";
import * as search from "../../../services/search/sessions.ts";
import { defineTool } from "../shared/tool.ts";
import { filters, offset } from "./paging.ts";
import { narrowing, READS, SessionFields, toSessionFields } from "./shared.ts";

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

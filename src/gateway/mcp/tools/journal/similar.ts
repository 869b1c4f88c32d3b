import * as z from "zod";
import { CHARS, storedText } from "../../../../core/journal/rows.ts";
import { findProjectFilter } from "../../../services/journal/sessions.ts";
import { findSimilarSessions } from "../../../services/search/sessions.ts";
import { defineTool } from "../shared/tool.ts";
import { HitFields } from "./paging.ts";
import { narrowing, READS, toSessionFields } from "./shared.ts";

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
    const hits = await findSimilarSessions(context, error_message, filter, limit);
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

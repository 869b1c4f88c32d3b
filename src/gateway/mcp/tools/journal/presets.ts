import * as z from "zod";
import { CHARS, STATUSES, storedName, storedText } from "../../../../core/journal/rows.ts";
import { readPresets, removePreset, storePreset } from "../../../services/search/presets.ts";
import { projectParameters } from "../shared/parameters.ts";
import { defineTool } from "../shared/tool.ts";
import { offset } from "./paging.ts";
import { DELETES, READS, WRITES } from "./shared.ts";

const name = storedName(CHARS.label);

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

export const saveSearchPreset = defineTool({
  ...WRITES,
  name: "save_search_preset",
  title: "Save a search",
  description: "Save or replace a named search, for the whole workspace. Run it as search_sessions' preset.",
  input: z.strictObject({
    name,
    query: storedText(CHARS.long, 1),
    language: storedText(CHARS.label).optional(),
    framework: storedText(CHARS.label).optional(),
    status: z.enum(STATUSES).optional(),
    limit: z.int().min(1).max(50).default(10).describe("Up to 50."),
    ...projectParameters,
  }),
  output: z.object({ success: z.boolean(), preset: Preset }),

  async handler({ name, query, language = null, framework = null, status = null, limit }, context) {
    return { success: true, preset: await storePreset(context, { name, query, language, framework, status, limit }) };
  },
});

export const listSearchPresets = defineTool({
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
    const { count, presets } = await readPresets(context, offset);
    const end = offset + presets.length;
    return { count, presets, next_offset: end < count ? end : undefined };
  },
});

export const removeSearchPreset = defineTool({
  ...DELETES,
  name: "remove_search_preset",
  title: "Remove a saved search",
  description: "Remove a saved search.",
  input: z.strictObject({ name, ...projectParameters }),
  output: z.object({ success: z.boolean(), name: z.string(), deleted: z.boolean() }),

  async handler({ name }, context) {
    await removePreset(context, name);
    return { success: true, name, deleted: true };
  },
});

import * as z from "zod";
import { chooseProject } from "../../services/choose-project.ts";
import { findPatterns, Patterns } from "../../services/journal/history.ts";
import { collectNotes, projectFields } from "./shared/answers.ts";
import { projectParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

export const debugPatterns = defineTool({
  name: "debug_patterns",
  title: "Find patterns",
  toolset: "core",
  scope: "memory:read",
  description: "The project's recurring errors, hot files, regressions and fix rate, with suggestions.",
  annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.strictObject(projectParameters),
  output: Patterns.extend(projectFields),

  async handler(hints, context) {
    const { project, note } = await chooseProject(context, hints);
    const found = await findPatterns(context, project.id);
    const patterns = found.patterns.map(({ members: _members, ...pattern }) => pattern);
    return { ...found, patterns, project: project.name, notes: collectNotes(note) };
  },
});

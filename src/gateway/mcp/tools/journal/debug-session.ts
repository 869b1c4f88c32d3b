import * as z from "zod";
import { buildOverview, HistoryEntry, Overview } from "../../../../core/journal/history.ts";
import { STATUSES } from "../../../../core/journal/rows.ts";
import { MEMORY_STATES } from "../../../../core/memory/record.ts";
import { readBug } from "../../../services/journal/sessions.ts";
import { describeMarkers, readTagged, Tagged } from "../../../services/runtime/tagged.ts";
import { projectFields, projectParameters } from "../shared/parameters.ts";
import { defineTool } from "../shared/tool.ts";
import { READS, session_id } from "./shared.ts";

const HISTORY_SHOWN = 10;

export const debugSession = defineTool({
  ...READS,
  form: "outline",
  name: "debug_session",
  title: "Where a bug stands",
  description: "The state of work on one bug: hypotheses, what is ruled out, and recent captures.",
  input: z.strictObject({
    sessionId: session_id
      .optional()
      .describe("From debug_investigate or the journal. Default: your latest open session."),
    ...projectParameters,
  }),
  output: z.object({
    sessionId: z.string(),
    problem: z.string().optional().describe("Absent while nothing is recorded of it."),
    status: z.enum(STATUSES).optional().describe("Of its latest session in the journal."),
    state: z.enum(MEMORY_STATES).describe("What memory holds on its error."),
    ...Overview.shape,
    instruments: z.array(Tagged).optional().describe("The markers in your checkout, with what they have printed."),
    history: z.array(HistoryEntry).describe("The latest events about its error, oldest first."),
    project: projectFields.project,
  }),

  async handler({ sessionId, ...hints }, context) {
    const { id, project, checkout, problem, state, sessions, history } = await readBug(context, sessionId, hints);
    return {
      sessionId: id,
      problem,
      status: sessions[0]?.status,
      state,
      ...buildOverview(history, sessions),
      instruments: checkout && (await describeMarkers(context, checkout, () => readTagged(context, checkout))),
      history: history.slice(-HISTORY_SHOWN),
      project: project.name,
    };
  },
});

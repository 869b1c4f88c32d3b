import * as z from "zod";
import { buildOverview, HistoryEntry, Overview } from "../../../../core/journal/history.ts";
import { STATUSES } from "../../../../core/journal/rows.ts";
import { MEMORY_STATES } from "../../../../core/memory/record.ts";
import { readBug, readSession, readSessionContext } from "../../../services/journal/sessions.ts";
import { describeMarkers, readTagged, Tagged } from "../../../services/runtime/events.ts";
import { projectFields } from "../shared/answers.ts";
import { projectParameters } from "../shared/parameters.ts";
import { defineTool } from "../shared/tool.ts";
import { CommandFields, FixFields, fitSession, READS, SessionFields, session_id } from "./shared.ts";

const HISTORY_SHOWN = 10;

const COMMANDS_IN_CONTEXT = 10;

const bugId = session_id
  .optional()
  .describe("From debug_investigate or the journal. Default: your latest open session.");

export const debugSession = defineTool({
  ...READS,
  form: "outline",
  name: "debug_session",
  title: "Where a bug stands",
  description: "The state of work on one bug: hypotheses, what is ruled out, and recent captures.",
  input: z.strictObject({ sessionId: bugId, ...projectParameters }),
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

const history = z.array(HistoryEntry).describe("What the other tools and sessions did about its error, oldest first.");

export const getSession = defineTool({
  ...READS,
  name: "get_session",
  title: "Read a session",
  description: "A session with its fixes, commands and the history of its error.",
  input: z.strictObject({ session_id, ...projectParameters }),
  output: SessionFields.extend({ history }),

  async handler({ session_id }, context) {
    const { session, history } = await readSession(context, session_id);
    return { ...fitSession(session, { history }), history };
  },
});

const included = z.boolean().default(true);

export const getSessionContext = defineTool({
  ...READS,
  name: "get_session_context",
  title: "Resume a session",
  description: "A session in brief, to take it up again: the problem, what worked, what failed, and the last commands.",
  input: z.strictObject({ session_id, include_commands: included, include_fixes: included, ...projectParameters }),
  output: z.object({
    problem: SessionFields.pick({
      title: true,
      error_message: true,
      error_type: true,
      language: true,
      framework: true,
      environment: true,
      description: true,
    }),
    ...SessionFields.pick({ status: true, author: true, created_at: true }).shape,
    duration_ms: z.number().describe("Until it was closed, or until now."),
    fixes_tried: z.number().optional(),
    working_fix: FixFields.nullable().optional().describe("The first that worked."),
    failed_fixes: z.array(z.string()).optional().describe("Those that are not known to have worked."),
    commands: z.array(CommandFields).optional().describe(`The last ${COMMANDS_IN_CONTEXT}.`),
    history,
  }),

  async handler({ session_id, include_commands, include_fixes }, context) {
    const { session, history, tried, firstWorked } = await readSessionContext(context, session_id);
    const { title, error_message, error_type, language, framework, environment, description } = session;
    const { status, author, created_at, closed_at, fixes, commands } = session;
    return {
      problem: { title, error_message, error_type, language, framework, environment, description },
      status,
      author,
      created_at,
      duration_ms: Math.max(0, (closed_at ?? Date.now()) - created_at),
      ...(include_fixes && {
        fixes_tried: tried,
        working_fix: firstWorked ?? null,
        failed_fixes: fixes.filter(({ worked }) => !worked).map((fix) => fix.description),
      }),
      commands: include_commands ? commands.slice(-COMMANDS_IN_CONTEXT) : undefined,
      history,
    };
  },
});

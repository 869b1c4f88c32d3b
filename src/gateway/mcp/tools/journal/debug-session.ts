import * as z from "zod";
import { isWeak } from "../../../../core/errors/signature/sign.ts";
import { Failure } from "../../../../core/failure.ts";
import { signatureOfSession } from "../../../../core/ids.ts";
import { HistoryEntry } from "../../../../core/journal/history.ts";
import { Overview, overviewOf } from "../../../../core/journal/overview.ts";
import { STATUSES, type StoredSession } from "../../../../core/journal/rows.ts";
import { MEMORY_STATES } from "../../../../core/memory/record.ts";
import type { Checkout } from "../../../../core/projects/checkout.ts";
import type { ProjectRef } from "../../../../core/projects/project.ts";
import { latestSessions, withEntries } from "../../../../db/journal/sessions.ts";
import { historyOfError } from "../../../services/journal/history.ts";
import { readTagged, Tagged, taggedAmong } from "../../../services/runtime/tagged.ts";
import { findSignature } from "../shared/log.ts";
import { projectFields, projectParameters } from "../shared/parameters.ts";
import { findTarget, type Hints } from "../shared/target.ts";
import { type CallContext, defineTool } from "../tool.ts";
import { READS, requireSession, session_id } from "./shared.ts";

const SESSIONS_READ = 3;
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
    const { id, project, checkout, signature, sessions } = await subjectOf(sessionId, hints, context);
    const [history, [brief]] =
      project.id && signature
        ? await Promise.all([
            historyOfError(context, project.id, signature),
            context.tenant.memory(project.id, (memory) => memory.briefs([signature])),
          ])
        : [[], []];
    const whole = await Promise.all(sessions.map((session) => withEntries(context.journal, session)));
    return {
      sessionId: id,
      problem: sessions[0]?.title ?? brief?.headline,
      status: sessions[0]?.status,
      // What is stored under a weak signature may be about any other bug.
      state: brief && isWeak(brief.signature) ? "seen" : (brief?.state ?? "unseen"),
      ...overviewOf(history, whole),
      instruments: checkout && (await taggedAmong(context, checkout, () => readTagged(context, checkout))),
      history: history.slice(-HISTORY_SHOWN),
      project: project.name,
    };
  },
});

interface Subject {
  id: string;
  project: Partial<ProjectRef> & { name: string };
  checkout: Checkout | undefined;
  signature: string | undefined;
  sessions: StoredSession[];
}

async function subjectOf(id: string | undefined, hints: Hints, context: CallContext): Promise<Subject> {
  const { journal, principal, tenant } = context;
  const investigated = id && signatureOfSession(id);
  const named = id && !investigated ? await requireSession(id, context) : undefined;
  const { project, checkout } = await findTarget(named ? { project: named.project_id } : hints, context);
  const projectId = project.id ?? "none";
  if (id && investigated) {
    const signature = await findSignature(tenant, project.id, investigated);
    const sessions = await latestSessions(journal, { projectId, signature }, SESSIONS_READ);
    return { id, project, checkout, signature, sessions };
  }

  const [session] = named
    ? [named]
    : await latestSessions(journal, { projectId, status: "open", author: principal.user.email }, 1);
  if (!session)
    throw new Failure(
      "SESSION_NOT_FOUND",
      `You have no open session in ${project.name}. Pass a sessionId from debug_investigate or list_sessions.`,
    );
  const signature = session.signature ? await findSignature(tenant, project.id, session.signature) : undefined;
  return { id: session.id, project, checkout, signature, sessions: [session] };
}

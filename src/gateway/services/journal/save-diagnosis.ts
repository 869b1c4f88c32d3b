import { digest } from "../../../core/digest.ts";
import { Failure } from "../../../core/failure.ts";
import { projectOfLog, signatureOfSession } from "../../../core/ids.ts";
import { CHARS, type Chain, type FixRow, Id, type StoredSession } from "../../../core/journal/rows.ts";
import { ofFix, ofStored } from "../../../core/journal/teaching.ts";
import { shorten } from "../../../core/text/printable.ts";
import { findSession, insertEntry, insertSession, withEntries } from "../../../db/journal/sessions.ts";
import { unless } from "../../../db/transaction.ts";
import { change } from "../../mcp/tools/journal/change.ts";
import { BLANK } from "../../mcp/tools/journal/record.ts";
import { unknownSession } from "../../mcp/tools/journal/shared.ts";
import { errorOfLog, findSignature } from "../../mcp/tools/shared/log.ts";
import type { CallContext } from "../../mcp/tools/tool.ts";
import { teach } from "./teach.ts";

/** What a diagnosis is about: a journal session, an error, or nothing that has a name. */
interface Subject {
  session?: StoredSession;
  signature?: string;
  projectId?: string;
}

type Finding = Partial<
  Record<"diagnosis" | "trigger" | "errorFile" | "causeFile" | "fixDescription", string | undefined>
>;

export async function findSubject(id: string | undefined, context: CallContext): Promise<Subject> {
  if (!id) return {};
  const signature = signatureOfSession(id);
  if (signature) return { signature };
  if (projectOfLog(id)) return errorOfLog(id, context);
  const session = Id.safeParse(id).success ? await findSession(context.journal, id) : undefined;
  if (session) return { session, projectId: session.project_id };
  throw new Failure("not_found", "sessionId is not from debug_investigate, debug_error or start_debug_session.");
}

/** Ids are made of the content, so a repeat stores nothing twice, and finishes what a failure left half done. */
export async function saveDiagnosis(
  context: CallContext,
  { session: named, signature, projectId }: Subject & { projectId: string },
  finding: Finding,
): Promise<StoredSession> {
  const session = named
    ? await explain(context, named, finding)
    : await open(
        context,
        projectId,
        signature ? await findSignature(context.tenant, projectId, signature) : null,
        finding,
      );
  const about = ofStored(session);
  const fix = finding.fixDescription && (await recordFix(context, session, finding.fixDescription));
  if (about) await teach(context, projectId, fix ? [about, ofFix(about, fix)] : [about]);
  return session;
}

async function open(
  { journal, principal }: CallContext,
  projectId: string,
  signature: string | null,
  finding: Finding,
): Promise<StoredSession> {
  const { diagnosis, trigger, errorFile, causeFile, fixDescription } = finding;
  const id = idFrom([
    projectId,
    principal.user.id,
    signature,
    diagnosis,
    trigger,
    errorFile,
    causeFile,
    fixDescription,
  ]);
  const [headline = ""] = (diagnosis ?? trigger ?? fixDescription ?? causeFile ?? errorFile ?? "")
    .trim()
    .split("\n", 1);
  const now = Date.now();
  const session: StoredSession = {
    ...BLANK,
    id,
    title: shorten(headline, CHARS.title),
    description: diagnosis ?? null,
    chain: chainOf(finding, null),
    signature,
    project_id: projectId,
    author: principal.user.email,
    created_at: now,
    updated_at: now,
  };
  await insertSession(journal, session).catch(unless("unique"));
  return (await findSession(journal, id)) ?? session;
}

async function explain(context: CallContext, session: StoredSession, finding: Finding): Promise<StoredSession> {
  const explained = ({ description, chain }: StoredSession): Pick<StoredSession, "description" | "chain"> => ({
    description: withDiagnosis(description, finding.diagnosis),
    chain: chainOf(finding, chain),
  });
  await change(session.id, context, explained);
  return { ...session, ...explained(session) };
}

/** What the session said before is somebody's work, and stays below. */
function withDiagnosis(description: string | null, diagnosis: string | undefined): string | null {
  if (!diagnosis || description?.includes(diagnosis)) return description;
  const whole = description ? `${diagnosis}\n\n${description}` : diagnosis;
  if (whole.length <= CHARS.long) return whole;
  throw new Failure("too_large", `With it the session's description would pass ${CHARS.long} characters.`);
}

function chainOf(finding: Finding, earlier: Chain | null): Chain {
  const { trigger = earlier?.trigger, errorFile = earlier?.errorFile, causeFile = earlier?.causeFile } = finding;
  const files = [...new Set([causeFile, errorFile, ...(earlier?.files ?? [])].flatMap((file) => file ?? []))];
  return { ...earlier, trigger, errorFile, causeFile, files: files.slice(0, 100) };
}

async function recordFix(
  { journal, principal }: CallContext,
  session: StoredSession,
  description: string,
): Promise<FixRow> {
  const { fixes } = await withEntries(journal, session);
  const recorded = fixes.find((fix) => fix.worked && fix.description === description);
  if (recorded) return recorded;
  const id = idFrom([session.id, description]);
  const fix = { id, session_id: session.id, description, code_snippet: null, worked: true, notes: null };
  const row = { ...fix, created_at: Date.now(), author: principal.user.email };
  if ((await insertEntry(journal, row).catch(unless("unique"))) === false) throw unknownSession();
  return row;
}

function idFrom(content: unknown[]): string {
  return `diag_${digest(JSON.stringify(content)).slice(0, 32)}`;
}

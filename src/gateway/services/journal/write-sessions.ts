import { digest } from "../../../core/digest.ts";
import { Failure, unwrap } from "../../../core/failure.ts";
import { parseLogProjectId, parseSessionSignature } from "../../../core/ids.ts";
import { buildFixEvent, buildSessionEvent, recogniseSessionError } from "../../../core/journal/events.ts";
import {
  CHARS,
  type Chain,
  type Session,
  type SessionRow,
  type Status,
  type StoredSession,
  unknownSession,
} from "../../../core/journal/rows.ts";
import { estimateBytes } from "../../../core/limits.ts";
import { shorten } from "../../../core/text/printable.ts";
import { insertEntry, replaceSession, withEntries } from "../../../db/journal/sessions.ts";
import { type Caller, journalFor, tenantFor } from "../caller.ts";
import { chooseProject, createActor, type ProjectHints, useProject } from "../choose-project.ts";
import { findLogError, findSignature } from "../memory/look-up.ts";
import { findSession, findWholeSession, requireSession } from "./sessions.ts";

// A write that can change memory goes through the project's object: see JournalWriter. The others are one transaction.

const CHANGE_ATTEMPTS = 5;

const BLANK_SESSION = {
  description: null,
  error_message: null,
  error_type: null,
  stack_trace: null,
  environment: null,
  language: null,
  framework: null,
  tags: [],
  status: "open",
  closed_at: null,
  chain: null,
} satisfies Partial<StoredSession>;

type NewSession = Pick<SessionRow, "title"> & Partial<SessionRow> & { debugLogId?: string; sessionId?: string };
type SessionToStore = Pick<StoredSession, "id" | "title" | "project_id" | "signature"> & Partial<StoredSession>;
type NewFix = { session_id: string; description: string; code_snippet?: string; worked?: boolean; notes?: string };
type NewCommand = { session_id: string; command: string; output?: string; exit_code?: number };

/** The session's error is the one that `debugLogId` or `sessionId` names, or else the one in its own text. */
export async function startSession(
  caller: Caller,
  { debugLogId, sessionId, project, projectRoot, ...fields }: NewSession & ProjectHints,
): Promise<{ id: string; project: string; note: string | undefined }> {
  const logged = debugLogId === undefined ? undefined : await findLogError(caller, debugLogId);
  const investigated = sessionId && parseSessionSignature(sessionId);
  if (sessionId && !investigated)
    throw new Failure("not_found", "sessionId is not that of a debug_investigate answer.");
  const choice = await chooseProject(caller, { project: logged?.projectId ?? project, projectRoot });
  const { id: project_id, name } = await useProject(caller, choice);
  const signature =
    logged?.signature ??
    (investigated
      ? await findSignature(caller, project_id, investigated)
      : recogniseSessionError(fields)?.errors[0].signature);
  const session = { ...fields, id: crypto.randomUUID(), project_id, signature: signature ?? null };
  return { id: await storeSession(caller, session), project: name, note: choice.note };
}

/** Returns the session's id, which is the first call's if this one repeats it. */
async function storeSession(caller: Caller, fields: SessionToStore): Promise<string> {
  const now = Date.now();
  const session = { ...BLANK_SESSION, ...fields, author: caller.user.email, created_at: now, updated_at: now };
  const actor = createActor(caller, session.project_id);
  const tenant = tenantFor(caller);
  return unwrap(
    await tenant.write(actor.projectId, session, (stub) => stub.startSession(actor, session, caller.receivedAt)),
  );
}

/** Returns the fix's id, which is the first call's if this one repeats it. Without `worked`, memory is not told. */
export async function addFix(caller: Caller, sent: NewFix, id: string = crypto.randomUUID()): Promise<string> {
  const { session_id, description, code_snippet = null, worked = false, notes = null } = sent;
  const session = await requireSession(caller, session_id);
  const [author, created_at] = [caller.user.email, Date.now()];
  const fix = { id, session_id, description, code_snippet, worked, notes, created_at, author };
  const opened = sent.worked === undefined ? undefined : buildSessionEvent(session);
  const event = opened && buildFixEvent(opened, fix);
  const actor = createActor(caller, session.project_id);
  const abandonedAt = session.status === "abandoned" ? caller.receivedAt : undefined;
  const tenant = tenantFor(caller);
  return unwrap(
    await tenant.write(actor.projectId, [fix, event], (memory) => memory.addFix(actor, fix, event, abandonedAt)),
  );
}

export async function recordCommand(caller: Caller, sent: NewCommand): Promise<string> {
  const { session_id, command, output = null, exit_code = null } = sent;
  const [id, author] = [crypto.randomUUID(), caller.user.email];
  const row = { id, session_id, command, output, exit_code, ran_at: Date.now(), author };
  await tenantFor(caller).reserveStorage(row);
  if (!(await insertEntry(journalFor(caller), row))) throw unknownSession();
  return id;
}

export function closeSession(caller: Caller, id: string, status: Status, summary?: string): Promise<Session> {
  return changeSession(caller, id, ({ description, closed_at }, now) => ({
    status,
    closed_at: closed_at ?? now,
    description: summary ? withSummary(description, summary) : description,
  }));
}

/** Applies `change` to the session as it is now, and again if somebody else changed it meanwhile. */
export async function changeSession(
  caller: Caller,
  id: string,
  change: (session: StoredSession, now: number) => Partial<StoredSession>,
): Promise<Session> {
  const journal = journalFor(caller);
  for (let attempt = 0; attempt < CHANGE_ATTEMPTS; attempt++) {
    const before = await requireSession(caller, id);
    // Always later than before, since a concurrent change is detected by `updated_at`.
    const now = Math.max(Date.now(), before.updated_at + 1);
    const after = { ...before, ...change(before, now), updated_at: now };
    if (estimateBytes(pickTexts(after)) > estimateBytes(pickTexts(before)))
      await tenantFor(caller).reserveStorage(pickTexts(after));
    if (await replaceSession(journal, before, after)) return withEntries(journal, after);
  }
  throw new Failure("unavailable", "Others are changing this session just now. Send the call again.");
}

/** The parts of a session that a change can make larger. */
function pickTexts({ title, description, tags, chain }: StoredSession): object {
  return { title, description, tags, chain };
}

/** Deletes a session with its fixes, its commands and what it added to memory. */
export async function deleteSession(caller: Caller, id: string): Promise<void> {
  const { project_id, signature } = await requireSession(caller, id);
  const actor = createActor(caller, project_id);
  unwrap(await tenantFor(caller).memory(project_id, (memory) => memory.deleteSession(actor, id, signature)));
}

function withSummary(description: string | null, summary: string): string {
  const ending = `Resolution Summary: ${summary}`;
  if (description?.endsWith(ending)) return description;
  const whole = description ? `${description}\n\n${ending}` : ending;
  if (whole.length <= CHARS.long) return whole;
  throw new Failure(
    "too_large",
    `With this summary the description would have ${whole.length} characters, and the limit is ${CHARS.long}. Shorten either.`,
  );
}

/** What a diagnosis is about: a journal session, an error, or neither. */
interface Subject {
  session?: StoredSession;
  signature?: string;
  projectId?: string;
}

type ProjectSubject = Subject & { projectId: string };

type FindingField = "diagnosis" | "trigger" | "errorFile" | "causeFile" | "fixDescription";
export type Finding = Partial<Record<FindingField, string | undefined>>;

export async function findSubject(caller: Caller, id: string | undefined): Promise<Subject> {
  if (!id) return {};
  const signature = parseSessionSignature(id);
  if (signature) return { signature };
  if (parseLogProjectId(id)) return findLogError(caller, id);
  const session = await findSession(caller, id);
  if (session) return { session, projectId: session.project_id };
  throw new Failure("not_found", "sessionId is not from debug_investigate, debug_error or start_debug_session.");
}

/** Ids are digests of the content, so a repeat stores nothing twice, and finishes what a failure interrupted. */
export async function saveDiagnosis(caller: Caller, subject: ProjectSubject, finding: Finding): Promise<StoredSession> {
  const session = subject.session
    ? await changeSession(caller, subject.session.id, ({ description, chain }) => ({
        description: withDiagnosis(description, finding.diagnosis),
        chain: buildChain(finding, chain),
      }))
    : await startDiagnosedSession(caller, subject, finding);
  const description = finding.fixDescription;
  if (description && !session.fixes.some((fix) => fix.worked && fix.description === description))
    await addFix(caller, { session_id: session.id, description, worked: true }, buildId([session.id, description]));
  return session;
}

async function startDiagnosedSession(caller: Caller, subject: ProjectSubject, finding: Finding): Promise<Session> {
  const { projectId } = subject;
  const { diagnosis, trigger, errorFile, causeFile, fixDescription } = finding;
  const signature = subject.signature ? await findSignature(caller, projectId, subject.signature) : null;
  const summary = diagnosis ?? trigger ?? fixDescription ?? causeFile ?? errorFile ?? "";
  const [headline = ""] = summary.trim().split("\n", 1);
  const id = await storeSession(caller, {
    id: buildId([projectId, caller.user.id, signature, diagnosis, trigger, errorFile, causeFile, fixDescription]),
    title: shorten(headline, CHARS.title),
    description: diagnosis ?? null,
    chain: buildChain(finding, null),
    signature,
    project_id: projectId,
  });
  const session = await findWholeSession(caller, id);
  if (!session) throw unknownSession();
  return session;
}

/** The earlier description is somebody's work, so it stays, below the diagnosis. */
function withDiagnosis(description: string | null, diagnosis: string | undefined): string | null {
  if (!diagnosis || description?.includes(diagnosis)) return description;
  const whole = description ? `${diagnosis}\n\n${description}` : diagnosis;
  if (whole.length <= CHARS.long) return whole;
  throw new Failure("too_large", `With it the session's description would pass ${CHARS.long} characters.`);
}

function buildChain(finding: Finding, earlier: Chain | null): Chain {
  const { trigger = earlier?.trigger, errorFile = earlier?.errorFile, causeFile = earlier?.causeFile } = finding;
  const files = [...new Set([causeFile, errorFile, ...(earlier?.files ?? [])].flatMap((file) => file ?? []))];
  return { ...earlier, trigger, errorFile, causeFile, files: files.slice(0, 100) };
}

function buildId(content: unknown[]): string {
  return `diag_${digest(JSON.stringify(content)).slice(0, 32)}`;
}

import { digest } from "../../../core/digest.ts";
import { Failure } from "../../../core/failure.ts";
import { parseLogProjectId, parseSessionSignature } from "../../../core/ids.ts";
import { CHARS, type Chain, type Session, type StoredSession, unknownSession } from "../../../core/journal/rows.ts";
import { shorten } from "../../../core/text/printable.ts";
import type { Caller } from "../caller.ts";
import { findLogError, findSignature } from "../memory/find-error.ts";
import { findSession, findWholeSession } from "./sessions.ts";
import { addFix, changeSession, storeSession } from "./write-sessions.ts";

/** What a diagnosis is about: a journal session, an error, or neither. */
interface Subject {
  session?: StoredSession;
  signature?: string;
  projectId?: string;
}

export type Finding = Partial<
  Record<"diagnosis" | "trigger" | "errorFile" | "causeFile" | "fixDescription", string | undefined>
>;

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
export async function saveDiagnosis(
  caller: Caller,
  subject: Subject & { projectId: string },
  finding: Finding,
): Promise<StoredSession> {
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

async function startDiagnosedSession(
  caller: Caller,
  { projectId, ...subject }: Subject & { projectId: string },
  finding: Finding,
): Promise<Session> {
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

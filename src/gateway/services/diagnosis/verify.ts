import { quote } from "../../../core/debug/quote.ts";
import { recognise } from "../../../core/errors/recognise.ts";
import { isWeak } from "../../../core/errors/signature/sign.ts";
import type { Edit } from "../../../core/fixes/change.ts";
import type { ErrorKey } from "../../../core/memory/error-key.ts";
import { buildQuery, type Lookup } from "../../../core/memory/lookup.ts";
import { LIMITS } from "../../../core/protocol/debugging.ts";
import type { Verification } from "../../../core/protocol/proof.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { type CheckoutChoice, chooseCheckoutToRun, type ProjectHints } from "../choose-project.ts";
import { noteActivity } from "../journal/history.ts";
import { findSubject } from "../journal/write-sessions.ts";
import { findLogError, lookUpInProject } from "../memory/look-up.ts";
import { type StoredProofs, storeProofs } from "../memory/outcomes.ts";
import { askRelay } from "../relays/ask.ts";

interface VerifyRequest extends ProjectHints {
  command: string;
  cwd?: string | undefined;
  debugLogId?: string | undefined;
  sessionId?: string | undefined;
  /** With any, they are tried in a scratch copy, and the checkout itself is not run. */
  edits?: Edit[] | undefined;
  expectNoErrors?: boolean | undefined;
  timeoutMs?: number | undefined;
}

type NamedError = Partial<ErrorKey> & { projectId?: string };

interface Verified {
  choice: CheckoutChoice;
  result: Verification;
  /** Undefined when there was no proof, or the caller may not write to memory. */
  stored: StoredProofs | undefined;
  /** When the command failed, what memory holds on its output. */
  memory: Lookup | undefined;
}

/** Has the relay run a command with and without a change, and stores the fix that this proves. */
export async function verifyFix(
  caller: Caller,
  { debugLogId, sessionId, edits = [], command, cwd, timeoutMs, expectNoErrors, ...hints }: VerifyRequest,
): Promise<Verified | { pendingIn: string }> {
  const about = await findNamedError(caller, debugLogId, sessionId);
  const project = about.projectId ?? hints.project;
  const choice = await chooseCheckoutToRun(caller, { ...hints, project, filePath: cwd });
  const { relayId, project: served } = choice.checkout;
  const error = await findErrorToVerify(caller, served.id, about);
  const mayStore = caller.scopes.includes("memory:write");
  const run = { command, cwd, error, timeoutMs, waitMs: LIMITS.waitMs };

  const answer =
    edits.length > 0
      ? await askRelay(caller, relayId, "try_fixes", { ...run, fixes: [edits] })
      : await askRelay(caller, relayId, "verify", { ...run, expectNoErrors, logId: debugLogId, mayStore });
  if ("status" in answer) return { pendingIn: choice.project.name };
  const result = "trials" in answer ? (answer.trials[0] ?? createUntried(answer.obstacle)) : answer;
  const { verdict, exitCode, errorText, proofs, isCutting } = result;

  const stored = proofs.length > 0 && mayStore ? await storeProofs(caller, served.id, proofs, debugLogId) : undefined;
  const query = errorText?.trim() ? buildQuery(recognise(errorText).errors) : undefined;
  // A stored proof is in the history already, and a trial is not the checkout's own run.
  if (!stored?.first && !isCutting && edits.length === 0) {
    const activity = { tool: "debug_verify", command: quote(command, 500), verdict, exitCode } as const;
    await noteActivity(caller, served.id, error?.signature ?? about.signature ?? query?.signature, activity);
  }
  const mayRead = caller.scopes.includes("memory:read");
  const memory = query && mayRead ? await lookUpInProject(caller, choice, query) : undefined;
  return { choice, result, stored, memory };
}

/** Undefined for a weak signature, whose text cannot tell two bugs apart. The command's own failure is then meant. */
async function findErrorToVerify(caller: Caller, projectId: string, named: NamedError): Promise<ErrorKey | undefined> {
  const { signature, gist } = named;
  if (signature === undefined) return undefined;
  const key = gist ? { signature, gist } : await tenantFor(caller).memory(projectId, (stub) => stub.findKey(signature));
  return isWeak(key.signature) ? undefined : key;
}

async function findNamedError(caller: Caller, logId?: string, sessionId?: string): Promise<NamedError> {
  if (logId !== undefined) return findLogError(caller, logId);
  const { session, ...subject } = await findSubject(caller, sessionId);
  return session?.signature ? { ...subject, signature: session.signature } : subject;
}

function createUntried(reason = ""): Verification {
  return { verdict: "unproven", reason, passed: false, output: "", proofs: [], notes: [] };
}

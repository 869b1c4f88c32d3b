import { Failure, type Result, toResult, unwrap } from "../../../core/failure.ts";
import type { StoredSession } from "../../../core/journal/rows.ts";
import type { Removal } from "../../../core/protocol/instruments.ts";
import { type Caller, requireScope } from "../caller.ts";
import { chooseProject, type ProjectChoice, type ProjectHints, useProject } from "../choose-project.ts";
import { type Finding, findSubject, saveDiagnosis } from "../journal/write-sessions.ts";
import { checkLivePages } from "../memory/outcomes.ts";
import { askCheckout } from "../relays/ask.ts";

interface Cleanup {
  choice: ProjectChoice;
  removal: Result<Removal>;
  saved: StoredSession | undefined;
  /** Why a diagnosis that was given is not saved. */
  unsavedNote: string | undefined;
}

/**
 * Removes the markers from a checkout, and saves the diagnosis. It fails only if it does neither: markers go while
 * Postgres is down, and a diagnosis is kept with no relay.
 */
export async function cleanUp(
  caller: Caller,
  hints: ProjectHints,
  sessionId: string | undefined,
  finding: Finding,
): Promise<Cleanup> {
  const subject = await toResult(() => findSubject(caller, sessionId));
  const where = { ...hints, project: hints.project ?? (subject.ok ? subject.value.projectId : undefined) };
  const choice = await chooseProject(caller, where);
  const removal = await toResult(async () => (await askCheckout(caller, where, "remove_instruments", {})).output);

  const save = async (): Promise<StoredSession> => {
    requireScope(caller, "memory:write", "Saving it");
    const about = unwrap(subject);
    const projectId = about.projectId ?? (await useProject(caller, choice)).id;
    return saveDiagnosis(caller, { ...about, projectId }, finding);
  };
  const saving = Object.values(finding).some(Boolean) ? await toResult(save) : undefined;
  const saved = saving?.ok ? saving.value : undefined;
  const unsavedNote = saving && !saving.ok ? `The diagnosis was not saved. ${saving.error.message}` : undefined;
  if (!removal.ok && !saved)
    throw new Failure(removal.error.code, [removal.error.message, unsavedNote].filter(Boolean).join(" "));

  if (saved?.signature && finding.fixDescription) await checkLivePages(caller, saved.project_id);
  return { choice, removal, saved, unsavedNote };
}

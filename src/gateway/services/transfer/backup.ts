import * as z from "zod";
import { isManager } from "../../../core/accounts/roster.ts";
import { digest } from "../../../core/digest.ts";
import { Failure, unwrap } from "../../../core/failure.ts";
import { matchRepository, type Project, type ProjectRef, type Repository } from "../../../core/projects/project.ts";
import { BACKUP_VERSION, type Header, isTombstone, toBackupEvent } from "../../../core/transfer/backup.ts";
import { type Counts, type Kind, noCounts, PLURALS } from "../../../core/transfer/rows.ts";
import { findUser, listUserWorkspaces } from "../../../db/accounts.ts";
import { recordAudit, recordAuditUnlessRecent } from "../../../db/audit.ts";
import { ExportPosition, readJournalPage } from "../../../db/journal/export.ts";
import { readEvents } from "../../../db/memory-events.ts";
import { asFailure } from "../../http/failures.ts";
import { type Caller, journalFor, requireScope, tenantFor } from "../caller.ts";
import { listProjectDetails, requireOneProject } from "../projects/projects.ts";
import { decodeCursor, encodeCursor } from "./documents.ts";

const Step = z.discriminatedUnion("part", [
  /** Projects go in the order of their ids. */
  z.object({ part: z.literal("memory"), project: z.string(), seq: z.int() }),
  z.object({ part: z.literal("journal"), after: ExportPosition.optional() }),
]);
type Step = z.infer<typeof Step>;

/** `projects` is a digest of those written so far. */
const Progress = z.object({ step: Step, rows: z.int(), projects: z.string() });
const START: z.infer<typeof Progress> = { step: { part: "memory", project: "", seq: 0 }, rows: 0, projects: "" };

type SignedInCaller = Caller & { user: { epoch: number } };

interface Part {
  rows: { kind: Kind }[];
  next: Step | undefined;
  note?: string | undefined;
}

interface BackupPage {
  /** Whole lines. The pages' texts, one after another, are the file. */
  text: string;
  counts: Counts;
  note: string | undefined;
  next_cursor: string | undefined;
}

/** The project with that name or id, or that repository's. As for a deletion, a link to another is not followed. */
export async function findProjectToBackUp(caller: Caller, which: string | Repository): Promise<ProjectRef> {
  const tenant = tenantFor(caller);
  if (typeof which === "string") {
    const matches = await tenant.gate((gate) => gate.findToDelete(which));
    return requireOneProject(matches, matches.length > 1 ? (await listProjectDetails(caller)).projects : []);
  }
  const own = matchRepository(which, await tenant.gate((gate) => gate.allProjects()));
  return requireOneProject(own ? [own] : []);
}

/** One page of a backup of the workspace, or of `only` one project. It checks the caller's role, and keeps no state. */
export async function readBackupPage(caller: Caller, cursor: string | undefined, only?: string): Promise<BackupPage> {
  requireScope(caller, "memory:read", "A backup");
  requireAdministrator(caller, "A backup", "Anyone can export the journal, with --format recorder.");
  const before = decodeCursor(Progress, cursor) ?? START;
  const record = before === START ? recordAudit : recordAuditUnlessRecent;
  await record(caller.env, buildAuditEntry(caller));
  const header = before === START ? [buildHeader(caller)] : [];

  const { step } = before;
  const listProjects = async (): Promise<Project[]> => {
    const all = await tenantFor(caller).gate((gate) => gate.allProjects());
    const chosen = all.filter(({ id }) => only === undefined || id === only);
    if (only !== undefined && chosen.length === 0) throw new Failure("not_found", "That project has been deleted.");
    return chosen;
  };
  const [part, projects] = await (step.part === "memory"
    ? listProjects().then(async (all) => [await readMemoryPart(caller, all, step), all] as const)
    : readJournalPart(caller, step.after, only).then(async (read) => [read, await listProjects()] as const));

  // A project that is created during the export must still come before its rows, so all projects are then written
  // again.
  const written = digest(projects.map(({ id }) => id).join()).slice(0, 16);
  const rows = [...(written === before.projects ? [] : projects.map(toProjectLine)), ...part.rows];
  const total = before.rows + rows.length;
  const counts = noCounts();
  for (const { kind } of rows) counts[PLURALS[kind]]++;
  const lines = [...header, ...rows, ...(part.next ? [] : [{ kind: "end", rows: total }])];
  const text = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  const next_cursor = encodeCursor(part.next && { step: part.next, rows: total, projects: written });
  return { text, counts, note: part.note, next_cursor };
}

/**
 * A whole backup for a browser, read as fast as it is downloaded. The first page is read before this returns, so that a
 * refusal can still be shown. A later failure breaks the stream off, before the file's end marker.
 */
export async function streamBackup(
  caller: SignedInCaller,
  requestId: string,
  only?: string,
): Promise<ReadableStream<Uint8Array>> {
  const { env, user, workspace } = caller;
  const read = async (cursor: string | undefined): Promise<BackupPage> => {
    // A download can outlast the member's role, or their sign-in.
    const [account, workspaces] = await Promise.all([findUser(env, user.id), listUserWorkspaces(env, user.id)]);
    const role = workspaces.find(({ id }) => id === workspace.id)?.role;
    if (!role || account?.epoch !== user.epoch) throw new Failure("forbidden", "You are no longer signed in here.");
    const page = await readBackupPage({ ...caller, role }, cursor, only);
    // A download has no terminal on which to show the note.
    const detail = "lacks memory events that Postgres has refused";
    if (page.note) await recordAudit(env, { ...buildAuditEntry(caller), detail });
    return page;
  };
  const fail = (error: unknown): Promise<never> => Promise.reject(asFailure(error, "backup", requestId));
  const encoder = new TextEncoder();
  let page = await read(undefined);
  return new ReadableStream({
    start: (controller) => controller.enqueue(encoder.encode(page.text)),
    async pull(controller) {
      do {
        if (page.next_cursor === undefined) return controller.close();
        page = await read(page.next_cursor).catch(fail);
      } while (page.text === "");
      controller.enqueue(encoder.encode(page.text));
    },
  });
}

/** A backup holds what no tool shows. */
export function requireAdministrator({ role }: Caller, what: string, instead: string): void {
  if (isManager(role)) return;
  throw new Failure("forbidden", `${what} needs an owner or admin of the workspace, and you are a ${role}. ${instead}`);
}

function buildAuditEntry({ workspace, user }: Caller): Parameters<typeof recordAudit>[1] {
  return { workspaceId: workspace.id, actor: user.email, subject: workspace.name, action: "backup_exported" };
}

function buildHeader({ workspace, receivedAt }: Caller): Header {
  const { id, name } = workspace;
  const exported_at = new Date(receivedAt).toISOString();
  return { format: "dejabug", version: BACKUP_VERSION, exported_at, workspace: { id, name } };
}

function toProjectLine({ id, name, aliases, linkedTo }: Project): { kind: Kind } {
  const line = { kind: "project", id, name, aliases, linked_to: linkedTo } as const;
  return line;
}

async function readMemoryPart(caller: Caller, projects: Project[], step: Step & { part: "memory" }): Promise<Part> {
  const [project, following] = projects.filter(({ id }) => id >= step.project).sort((a, b) => (a.id < b.id ? -1 : 1));
  const onwards: Step = following ? { part: "memory", project: following.id, seq: 0 } : { part: "journal" };
  if (!project) return { rows: [], next: onwards };

  const { id: projectId, name } = project;
  const seq = projectId === step.project ? step.seq : 0;
  let note: string | undefined;
  if (seq === 0) {
    unwrap(await tenantFor(caller).memory(projectId, (memory) => memory.flush()));
    const { parked } = await tenantFor(caller).memory(projectId, (memory) => memory.backlog(false));
    if (parked > 0) note = `This backup lacks ${parked} of the memory events of ${name}, which Postgres has refused.`;
  }
  const events = await readEvents(caller.env, { workspaceId: caller.workspace.id, projectId }, seq);
  const rows = events
    .filter(({ event }) => !isTombstone(event))
    .map((numbered) => ({ kind: "event", project_id: projectId, event: toBackupEvent(numbered) }) as const);
  const last = events.at(-1);
  return { rows, note, next: last ? { part: "memory", project: projectId, seq: last.seq } : onwards };
}

async function readJournalPart(caller: Caller, after: ExportPosition | undefined, projectId?: string): Promise<Part> {
  // Presets belong to no project.
  const page = await readJournalPage(journalFor(caller), { projectId, with: projectId ? "entries" : "all" }, after);
  const { sessions, fixes, commands, presets, repeated, next } = page;
  const as = (kind: Kind, rows: object[]): Part["rows"] => rows.map((row) => ({ kind, ...row }));
  const fresh = sessions.filter(({ id }) => id !== repeated);
  return {
    rows: [...as("session", fresh), ...as("fix", fixes), ...as("command", commands), ...as("preset", presets)],
    next: next && { part: "journal", after: next },
  };
}

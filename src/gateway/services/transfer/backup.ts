import * as z from "zod";
import { isManager } from "../../../core/accounts/roster.ts";
import { digest } from "../../../core/digest.ts";
import { isCurrent } from "../../../core/errors/signature/sign.ts";
import { Failure, unwrap } from "../../../core/failure.ts";
import type { MemoryEvent } from "../../../core/memory/events.ts";
import type { Person } from "../../../core/principal.ts";
import type { Project } from "../../../core/projects/project.ts";
import { printable } from "../../../core/text/printable.ts";
import {
  type AnyHeader,
  BACKUP_VERSION,
  BackupLine,
  formatSource,
  type Header,
  isTombstone,
  moveEvent,
  type ProjectLine,
  parseHeader,
  type StoredLine,
  toBackupEvent,
} from "../../../core/transfer/backup.ts";
import {
  type Counts,
  type Invalid,
  isInvalid,
  type Kind,
  noCounts,
  type Outcome,
  PLURALS,
  readRow,
} from "../../../core/transfer/rows.ts";
import { findUser, listUserWorkspaces } from "../../../db/accounts.ts";
import { recordAudit, recordAuditUnlessRecent } from "../../../db/audit.ts";
import { ExportPosition, readJournalPage } from "../../../db/journal/export.ts";
import { storeLines } from "../../../db/journal/import.ts";
import { readEvents } from "../../../db/memory-events.ts";
import { asFailure } from "../../http/failures.ts";
import { listMembers } from "../accounts/teams.ts";
import { type Caller, journalFor, requireScope, tenantFor } from "../caller.ts";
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

/** One page of a workspace's backup. It checks the caller's role itself, and keeps nothing between pages. */
export async function readBackupPage(caller: Caller, cursor: string | undefined): Promise<BackupPage> {
  requireScope(caller, "memory:read", "A backup");
  requireAdministrator(caller, "A backup", "Anyone can export the journal, with --format recorder.");
  const before = decodeCursor(Progress, cursor) ?? START;
  const record = before === START ? recordAudit : recordAuditUnlessRecent;
  await record(caller.env, buildAuditEntry(caller));
  const header = before === START ? [buildHeader(caller)] : [];

  const { step } = before;
  const listProjects = (): Promise<Project[]> => tenantFor(caller).gate((gate) => gate.allProjects());
  const [part, projects] = await (step.part === "memory"
    ? listProjects().then(async (all) => [await readMemoryPart(caller, all, step), all] as const)
    : readJournalPart(caller, step.after).then(async (read) => [read, await listProjects()] as const));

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
export async function streamBackup(caller: SignedInCaller, requestId: string): Promise<ReadableStream<Uint8Array>> {
  const { env, user, workspace } = caller;
  const read = async (cursor: string | undefined): Promise<BackupPage> => {
    // A download can outlast the member's role, or their sign-in.
    const [account, workspaces] = await Promise.all([findUser(env, user.email), listUserWorkspaces(env, user.id)]);
    const role = workspaces.find(({ id }) => id === workspace.id)?.role;
    if (!role || account?.epoch !== user.epoch) throw new Failure("forbidden", "You are no longer signed in here.");
    const page = await readBackupPage({ ...caller, role }, cursor);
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

/** A backup holds what no tool shows, and restoring one writes in other people's names. */
function requireAdministrator({ role }: Caller, what: string, instead: string): void {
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

async function readJournalPart(caller: Caller, after: ExportPosition | undefined): Promise<Part> {
  const page = await readJournalPage(journalFor(caller), { with: "all" }, after);
  const { sessions, fixes, commands, presets, repeated, next } = page;
  const as = (kind: Kind, rows: object[]): Part["rows"] => rows.map((row) => ({ kind, ...row }));
  const fresh = sessions.filter(({ id }) => id !== repeated);
  return {
    rows: [...as("session", fresh), ...as("fix", fixes), ...as("command", commands), ...as("preset", presets)],
    next: next && { part: "journal", after: next },
  };
}

const NO_PROJECT = { invalid: "no earlier line gives its project" };
const NO_LOG = { invalid: "it is about a debug_error answer that is missing, or was left out" };

type Row = BackupLine | Invalid;

interface Batch {
  header: z.infer<typeof AnyHeader>;
  /** The projects from earlier batches that these rows belong to. */
  projects: ProjectLine[];
  rows: unknown[];
}

/** Restores one batch of a backup, and returns each row's outcome. It is safe to repeat. */
export async function restoreBatch(caller: Caller, batch: Batch): Promise<{ outcomes: Outcome[]; is_own: boolean }> {
  const { env, workspace, user } = caller;
  requireAdministrator(caller, "Restoring a backup", "It keeps other people's names and evidence.");
  const source = parseHeader(batch.header).workspace;
  const rows = batch.rows.map((row) => readRow(BackupLine, row));
  // Whatever a workspace lacks of its own backup was deleted on purpose, and stays deleted.
  if (source.id === workspace.id) return { outcomes: rows.map(defaultOutcome), is_own: true };

  const members = await listMembers(caller);
  if (rows.length + batch.projects.length > 0) {
    // A backup starts with its projects, unless somebody has cut them out.
    const record = rows.some((row) => "aliases" in row) ? recordAudit : recordAuditUnlessRecent;
    await record(env, { workspaceId: workspace.id, actor: user.email, subject: source.id, action: "backup_restored" });
  }
  return { outcomes: await restoreRows(caller, batch, rows, members), is_own: false };
}

function defaultOutcome(row: Row): Outcome {
  return isInvalid(row) ? row : "skipped";
}

/** Sessions add no events here: the backup has their events, without those that were forgotten. */
async function restoreRows(caller: Caller, { projects }: Batch, rows: Row[], members: Person[]): Promise<Outcome[]> {
  const outcomes = rows.map(defaultOutcome);
  const [tenant, workspaceId] = [tenantFor(caller), caller.workspace.id];

  const adopted = new Map<string, string>();
  const adopt = async ({ id, name, aliases, linked_to }: ProjectLine): Promise<string> => {
    const foreign = { id, name: printable(name), aliases, linkedTo: linked_to };
    const here = await tenant.gate((gate) => gate.adoptProject(workspaceId, foreign));
    adopted.set(id, here.id);
    return here.id;
  };
  for (const project of projects) await adopt(project);

  let existing: Set<string> | undefined;
  const events = new Map<string, Map<number, MemoryEvent>>();
  const lines = new Map<number, StoredLine>();
  for (const [index, row] of rows.entries()) {
    if (isInvalid(row)) continue;
    if (row.kind === "project") {
      existing ??= new Set((await tenant.gate((gate) => gate.listProjects())).map(({ id }) => id));
      if (!existing.has(await adopt(row))) outcomes[index] = "imported";
    } else if ("project_id" in row) {
      const projectId = adopted.get(row.project_id);
      if (!projectId) outcomes[index] = NO_PROJECT;
      else if (row.kind === "session") lines.set(index, { ...row, project_id: projectId });
      else if (!isTombstone(row.event) && row.event.origin?.source !== formatSource({ workspaceId, projectId })) {
        const event = moveEvent(row.event, workspaceId, projectId, members);
        events.set(projectId, (events.get(projectId) ?? new Map()).set(index, event));
      }
    } else lines.set(index, row);
  }

  const setOutcomes = (indexes: Iterable<number>, results: Outcome[]): void => {
    for (const [at, index] of [...indexes].entries()) outcomes[index] = results[at] ?? "skipped";
  };
  for (const [projectId, own] of events) {
    const applied = await tenant.memory(projectId, (memory) => memory.restore([...own.values()]));
    setOutcomes(own.keys(), applied.map(toOutcome));
  }
  const current = await withCurrentSignatures(caller, [...lines.values()]);
  setOutcomes(lines.keys(), await storeLines(journalFor(caller), current, true));
  return outcomes;
}

/** Memory gave an earlier release's events new signatures as they came in. Each session gets that of its events. */
async function withCurrentSignatures(caller: Caller, lines: StoredLine[]): Promise<StoredLine[]> {
  const old = lines.flatMap((line) =>
    line.kind === "session" && line.signature && !isCurrent(line.signature)
      ? { projectId: line.project_id, sessionId: line.id, signature: line.signature }
      : [],
  );
  const current = new Map<string, string | undefined>();
  for (const [projectId, own] of Map.groupBy(old, (session) => session.projectId)) {
    const signatures = await tenantFor(caller).memory(projectId, (memory) => memory.currentSignatures(own));
    for (const [index, { sessionId }] of own.entries()) current.set(sessionId, signatures[index]);
  }
  return lines.map((line) =>
    line.kind === "session" ? { ...line, signature: current.get(line.id) ?? line.signature } : line,
  );
}

function toOutcome(isNew: boolean | undefined): Outcome {
  if (isNew === undefined) return NO_LOG;
  return isNew ? "imported" : "skipped";
}

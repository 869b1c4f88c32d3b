import * as z from "zod";
import { digest } from "../../../core/digest.ts";
import { unwrap } from "../../../core/failure.ts";
import type { Project } from "../../../core/projects/project.ts";
import { BACKUP_VERSION, type Header } from "../../../core/transfer/backup.ts";
import { backedUp, isTombstone } from "../../../core/transfer/events.ts";
import { type Counts, type Kind, noCounts, PLURALS } from "../../../core/transfer/tally.ts";
import { recordAudit, recordAuditUnlessRecent } from "../../../db/audit.ts";
import { Place, readJournalPage } from "../../../db/journal/export.ts";
import { readEvents } from "../../../db/memory-events.ts";
import { requireScope } from "../../auth/scope.ts";
import { type Mover, requireAdministrator } from "./caller.ts";
import { cursorOf, placeOf } from "./cursor.ts";

const Step = z.discriminatedUnion("part", [
  /** Projects go in the order of their ids. */
  z.object({ part: z.literal("memory"), project: z.string(), seq: z.int() }),
  z.object({ part: z.literal("journal"), after: Place.optional() }),
]);
type Step = z.infer<typeof Step>;

/** `projects` is a digest of those written so far. */
const Progress = z.object({ step: Step, rows: z.int(), projects: z.string() });
const START: z.infer<typeof Progress> = { step: { part: "memory", project: "", seq: 0 }, rows: 0, projects: "" };

interface Part {
  rows: { kind: Kind }[];
  next: Step | undefined;
  note?: string | undefined;
}

export interface BackupPage {
  /** Whole lines. The pages' texts, one after another, are the file. */
  text: string;
  counts: Counts;
  note: string | undefined;
  next_cursor: string | undefined;
}

/** One page of a workspace's backup. It checks the caller's role itself, and keeps nothing between pages. */
export async function backupPage(mover: Mover, cursor: string | undefined): Promise<BackupPage> {
  const { principal, tenant } = mover;
  requireScope(principal, "memory:read", "A backup");
  requireAdministrator(principal, "A backup", "Anyone can export the journal, with --format recorder.");
  const before = placeOf(Progress, cursor) ?? START;
  const { workspace, user } = principal;
  const entry = { workspaceId: workspace.id, actor: user.email, subject: workspace.name };
  const record = before === START ? recordAudit : recordAuditUnlessRecent;
  await record(mover.journal.settings, { ...entry, action: "backup_exported" });
  const header = before === START ? [headerFor(mover)] : [];

  const { step } = before;
  const listed = (): Promise<Project[]> => tenant.gate((gate) => gate.allProjects());
  const [part, projects] = await (step.part === "memory"
    ? listed().then(async (all) => [await memoryPart(mover, all, step), all] as const)
    : journalPart(mover, step.after).then(async (read) => [read, await listed()] as const));

  // A project that is made during the export must still come before its rows, so then all are written again.
  const written = digest(projects.map(({ id }) => id).join()).slice(0, 16);
  const rows = [...(written === before.projects ? [] : projects.map(lineOf)), ...part.rows];
  const total = before.rows + rows.length;
  const counts = noCounts();
  for (const { kind } of rows) counts[PLURALS[kind]]++;
  const lines = [...header, ...rows, ...(part.next ? [] : [{ kind: "end", rows: total }])];
  return {
    text: lines.map((line) => `${JSON.stringify(line)}\n`).join(""),
    counts,
    note: part.note,
    next_cursor: cursorOf(part.next && { step: part.next, rows: total, projects: written }),
  };
}

function headerFor({ principal: { workspace }, receivedAt }: Mover): Header {
  const { id, name } = workspace;
  const exported_at = new Date(receivedAt).toISOString();
  return { format: "dejabug", version: BACKUP_VERSION, exported_at, workspace: { id, name } };
}

function lineOf({ id, name, aliases, linkedTo }: Project): { kind: Kind } {
  const line = { kind: "project", id, name, aliases, linked_to: linkedTo } as const;
  return line;
}

async function memoryPart(
  { tenant, journal }: Mover,
  projects: Project[],
  step: Step & { part: "memory" },
): Promise<Part> {
  const [project, following] = projects.filter(({ id }) => id >= step.project).sort((a, b) => (a.id < b.id ? -1 : 1));
  const onwards: Step = following ? { part: "memory", project: following.id, seq: 0 } : { part: "journal" };
  if (!project) return { rows: [], next: onwards };

  const { id: projectId, name } = project;
  const seq = projectId === step.project ? step.seq : 0;
  let note: string | undefined;
  if (seq === 0) {
    unwrap(await tenant.memory(projectId, (memory) => memory.flush()));
    const { parked } = await tenant.memory(projectId, (memory) => memory.backlog(false));
    if (parked > 0) note = `This backup lacks ${parked} of the memory events of ${name}, which Postgres has refused.`;
  }
  const events = await readEvents(journal.settings, { workspaceId: journal.workspaceId, projectId }, seq);
  const rows = events
    .filter(({ event }) => !isTombstone(event))
    .map((numbered) => ({ kind: "event", project_id: projectId, event: backedUp(numbered) }) as const);
  const last = events.at(-1);
  return { rows, note, next: last ? { part: "memory", project: projectId, seq: last.seq } : onwards };
}

async function journalPart({ journal }: Mover, after: Place | undefined): Promise<Part> {
  const { sessions, fixes, commands, presets, repeated, next } = await readJournalPage(journal, { with: "all" }, after);
  const as = (kind: Kind, rows: object[]): Part["rows"] => rows.map((row) => ({ kind, ...row }));
  const fresh = sessions.filter(({ id }) => id !== repeated);
  return {
    rows: [...as("session", fresh), ...as("fix", fixes), ...as("command", commands), ...as("preset", presets)],
    next: next && { part: "journal", after: next },
  };
}

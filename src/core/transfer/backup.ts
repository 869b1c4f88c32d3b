import * as z from "zod";
import { MAX_TEXT_LENGTH } from "../errors/log/clip.ts";
import { Failure } from "../failure.ts";
import { isProjectId, parseLogProjectId, rebaseLogId } from "../ids.ts";
import { CHARS, Id, storedName } from "../journal/rows.ts";
import { MemoryEvent, type Numbered } from "../memory/events.ts";
import type { Person } from "../principal.ts";
import { type Redactor, redact, redactCode, redactCredentials } from "../redaction/redact.ts";
import { printableAsSaved } from "../text/printable.ts";
import { CommandLine, FixLine, PresetLine, SessionLine } from "./rows.ts";

// Our own format, which docs/journal.md specifies. Every version that was ever written must stay readable.

/** An object's rows hold 2 MB. */
export const MAX_EVENT_BYTES = 1_500_000;
export const MAX_STRING_CHARS = 2 * CHARS.long;
export const MAX_ITEMS = 200;
/** A fix that is dated later than every other could never be replaced by an imported one. */
export const CLOCK_SKEW_MS = 86_400_000;
const NOWHERE = { workspaceId: "", projectId: "" };

export const Signature = z.string().regex(/^v\d{1,3}:(?:weak-)?[0-9a-f]{32}$/, "it is not an error's signature");

type Path = (string | number)[];

// Memory's own schemas set no limits and redact nothing. These do, for events that come from a file.

export const BackedUpEvent = z
  .looseObject({})
  .transform((event): unknown => ({ ...event, ...NOWHERE }))
  .pipe(MemoryEvent)
  .transform((event, context): unknown => {
    const refuse = (path: Path, message: string): void => context.addIssue({ code: "custom", path, message });
    const { signature, formerSignatures = [], origin, at } = event;
    if (!Signature.safeParse(signature).success) refuse(["signature"], "it is not an error's signature");
    if (!z.array(Signature).safeParse(formerSignatures).success)
      refuse(["formerSignatures"], "it is not a list of errors' signatures");
    if (!origin || !Number.isSafeInteger(origin.seq)) refuse(["origin"], "it must give a source and a whole seq");
    if (!(at >= 0 && at < Date.now() + CLOCK_SKEW_MS)) refuse(["at"], "it is not a time in the past");
    if ("logId" in event && event.logId !== undefined && !parseLogProjectId(event.logId))
      refuse(["logId"], "it is not a log's id");
    if (!isSmall(JSON.stringify(event))) return refuse([], `it has more than ${MAX_EVENT_BYTES} bytes`);
    return sanitise(event, [], refuse);
  })
  .pipe(MemoryEvent);

export const BACKUP_VERSION = 1;

/** Enough of a first line to know a backup of any version by. */
export const AnyHeader = z.looseObject({ format: z.literal("dejabug"), version: z.int().min(1) });

export const Header = z.object({
  format: z.literal("dejabug"),
  version: z.literal(BACKUP_VERSION),
  exported_at: z.string().max(CHARS.id),
  /** Where it was made. It never chooses where it goes. */
  workspace: z.object({ id: Id, name: z.string().max(CHARS.label) }),
});
export type Header = z.infer<typeof Header>;

/** `rows` counts the lines between the header and this one. */
export const End = z.object({ kind: z.literal("end"), rows: z.int().min(0) });

const ProjectId = z.string().refine(isProjectId, "it is not a project's id");
const author = storedName(CHARS.label);
const Alias = z
  .string()
  .regex(/^(?:remote|commit|folder|name):/, "it is no alias")
  .pipe(storedName(1_000));

export const ProjectLine = z.object({
  kind: z.literal("project"),
  id: ProjectId,
  name: storedName(CHARS.label),
  aliases: z.array(Alias).min(1).max(300),
  linked_to: ProjectId.optional(),
});
export type ProjectLine = z.infer<typeof ProjectLine>;

export const BackupLine = z.discriminatedUnion(
  "kind",
  [
    ProjectLine,
    z.object({ kind: z.literal("event"), project_id: ProjectId, event: BackedUpEvent }),
    SessionLine.extend({ project_id: ProjectId, signature: Signature.nullable().default(null), author }),
    FixLine.extend({ author }),
    CommandLine.extend({ author }),
    PresetLine,
  ],
  { error: ({ code }) => (code === "invalid_union" ? "it is not one that a backup holds" : undefined) },
);
export type BackupLine = z.infer<typeof BackupLine>;

/** A row of the journal with all that is stored about it. */
export type StoredLine = Exclude<BackupLine, { kind: "project" | "event" }>;

export function parseHeader(first: z.infer<typeof AnyHeader>): Header {
  if (first.version > BACKUP_VERSION) {
    const problem = `This backup is of version ${first.version}, and this Dejabug reads up to version ${BACKUP_VERSION}.`;
    throw new Failure("IMPORT_INCOMPATIBLE", `${problem} Update the dejabug command and the gateway.`);
  }
  const header = Header.safeParse(first);
  if (header.success) return header.data;
  throw new Failure("IMPORT_INVALID", "This backup's first line is damaged: it must give exported_at and workspace.");
}

export function formatSource({ workspaceId, projectId }: Pick<MemoryEvent, "workspaceId" | "projectId">): string {
  return `${workspaceId}/${projectId}`;
}

/**
 * Tombstones are left out of backups: what they deleted is gone already, and in another workspace they would delete
 * other people's events.
 */
export function isTombstone({ type }: MemoryEvent): boolean {
  return type === "forgotten" || type === "unjournaled";
}

/** An event keeps its first origin however often it moves, which is how a repeat is known. */
export function toBackupEvent({ seq, event }: Numbered<MemoryEvent>): object {
  const { workspaceId: _workspace, projectId: _project, ...rest } = event;
  return { ...rest, origin: event.origin ?? { source: formatSource(event), seq } };
}

/** Moves an event into this project. An author whose email address is a member's here gets that member's id. */
export function moveEvent(event: MemoryEvent, workspaceId: string, projectId: string, members: Person[]): MemoryEvent {
  const by = { ...event.by, id: members.find(({ email }) => email === event.by.email)?.id ?? event.by.id };
  const log = "logId" in event && event.logId ? { logId: rebaseLogId(event.logId, projectId) } : {};
  return { ...event, ...log, workspaceId, projectId, by };
}

function isSmall(json: string): boolean {
  return json.length * 3 <= MAX_EVENT_BYTES || new TextEncoder().encode(json).length <= MAX_EVENT_BYTES;
}

/** The redactor that the field had when first stored. An author keeps their address, which identifies them. */
function redactorFor(path: Path): Redactor {
  if (path[0] === "by") return redactCredentials;
  return /^(?:text|headline|report\.(?:newError|toolFeedback))$/.test(path.join(".")) ? redact : redactCode;
}

/** Bounds and redacts every string in the value, so that a field added to an event later is covered too. */
function sanitise(value: unknown, path: Path, refuse: (path: Path, message: string) => void): unknown {
  if (typeof value === "string") {
    const limit = path.length === 1 && path[0] === "text" ? MAX_TEXT_LENGTH : MAX_STRING_CHARS;
    if (value.length <= limit) return redactorFor(path)(printableAsSaved(value));
    return refuse(path, `it has ${value.length} characters, and the limit is ${limit}`);
  }
  if (Array.isArray(value)) {
    if (value.length > MAX_ITEMS) return refuse(path, `it has more than ${MAX_ITEMS} items`);
    return value.map((item, index) => sanitise(item, [...path, index], refuse));
  }
  if (typeof value !== "object" || value === null) return value;
  const fields = Object.entries(value).map(([name, item]) => [name, sanitise(item, [...path, name], refuse)]);
  return Object.fromEntries(fields);
}

import * as z from "zod";
import { MAX_TEXT_LENGTH } from "../errors/log/clip.ts";
import { parseLogProjectId, rebaseLogId } from "../ids.ts";
import { CHARS } from "../journal/rows.ts";
import { MemoryEvent, type Numbered } from "../memory/events.ts";
import type { Person } from "../principal.ts";
import { type Redactor, redact, redactCode, redactCredentials } from "../redaction/redact.ts";
import { printableAsSaved } from "../text/printable.ts";

// Memory's own schemas set no limits and redact nothing. These do, for events that come from a file.

/** An object's rows hold 2 MB. */
const MAX_EVENT_BYTES = 1_500_000;
const MAX_ITEMS = 200;
/** A fix that is dated later than every other could never be replaced by an imported one. */
const CLOCK_SKEW_MS = 86_400_000;
const NOWHERE = { workspaceId: "", projectId: "" };

export const Signature = z.string().regex(/^v\d{1,3}:(?:weak-)?[0-9a-f]{32}$/, "it is not an error's signature");

type Path = (string | number)[];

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

/**
 * The redactor that the field had when it was first stored. An author's email address is kept, since it identifies
 * them.
 */
function redactorFor(path: Path): Redactor {
  if (path[0] === "by") return redactCredentials;
  return /^(?:text|headline|report\.(?:newError|toolFeedback))$/.test(path.join(".")) ? redact : redactCode;
}

/** Bounds and redacts every string in the value, so that a field added to an event later is covered too. */
function sanitise(value: unknown, path: Path, refuse: (path: Path, message: string) => void): unknown {
  if (typeof value === "string") {
    const limit = path.length === 1 && path[0] === "text" ? MAX_TEXT_LENGTH : 2 * CHARS.long;
    if (value.length <= limit) return redactorFor(path)(printableAsSaved(value));
    return refuse(path, `it has ${value.length} characters, and the limit is ${limit}`);
  }
  if (Array.isArray(value)) {
    if (value.length > MAX_ITEMS) return refuse(path, `it has more than ${MAX_ITEMS} items`);
    return value.map((item, index) => sanitise(item, [...path, index], refuse));
  }
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, sanitise(item, [...path, name], refuse)]),
  );
}

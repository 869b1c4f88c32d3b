import * as z from "zod";
import { Failure } from "../failure.ts";
import { isProjectId } from "../ids.ts";
import { CHARS, Id, storedName } from "../journal/rows.ts";
import { BackedUpEvent, Signature } from "./events.ts";
import { CommandLine, FixLine, PresetLine, SessionLine } from "./rows.ts";

// Our own format, which docs/backup.md specifies. Every version that was ever written must stay readable.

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
    throw new Failure(
      "IMPORT_INCOMPATIBLE",
      `This backup is of version ${first.version}, and this Dejabug reads up to version ${BACKUP_VERSION}. Update the dejabug command and the gateway.`,
    );
  }
  const header = Header.safeParse(first);
  if (header.success) return header.data;
  throw new Failure("IMPORT_INVALID", "This backup's first line is damaged: it must give exported_at and workspace.");
}

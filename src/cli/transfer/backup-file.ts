import * as z from "zod";
import type { RemoteTransfer } from "../../client/transfer.ts";
import { Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { nameAlias } from "../../core/projects/project.ts";
import { AnyHeader, BackupLine, End, type Header, ProjectLine, parseHeader } from "../../core/transfer/backup.ts";
import { splitIntoBatches } from "../../core/transfer/batches.ts";
import { type Invalid, isInvalid, type PositionedRow, readRow, type Tally } from "../../core/transfer/rows.ts";
import { oneLine } from "../terminal.ts";
import { type ImportFile, MAX_ROW_CHARS, TOO_LARGE } from "./import-file.ts";
import { sendRows } from "./send-rows.ts";

const AnyJson = z.unknown();
const OfKind = z.object({ kind: z.enum(["project", "event", "session", "fix", "command", "preset", "end"]) });

type Rows = AsyncGenerator<PositionedRow<BackupLine | Invalid>>;

/** A backup on disk. */
export class BackupFile {
  readonly header: Header;
  /** What is wrong with the file as a whole, once all its rows are read. */
  damage: string | undefined = "is cut short: it has no end marker";
  readonly #file: ImportFile;

  private constructor(file: ImportFile, header: Header) {
    this.#file = file;
    this.header = header;
  }

  /** Undefined for a file that is no backup of ours. */
  static async open(file: ImportFile): Promise<BackupFile | undefined> {
    for await (const line of file.lines(MAX_ROW_CHARS)) {
      if (line?.trim() === "") continue;
      const first = line && parseJson(AnyHeader, line);
      return first ? new BackupFile(file, parseHeader(first)) : undefined;
    }
    return undefined;
  }

  /** Reads the whole file, since a project can come anywhere before its rows. */
  async listProjects(): Promise<ProjectLine[]> {
    const projects = new Map<string, ProjectLine>();
    for await (const line of this.#file.lines(MAX_ROW_CHARS)) {
      const value = line && parseJson(AnyJson, line);
      const project = OfKind.safeParse(value).data?.kind === "project" && ProjectLine.safeParse(value).data;
      if (project) projects.set(project.id, project);
    }
    return [...projects.values()];
  }

  /** Sends the rows, or those of `only` one project. With `into`, they go to that project, under the user's name. */
  async restore(remote: RemoteTransfer, { only, into }: { only?: string | undefined; into?: string }): Promise<Tally> {
    const projects = new Map<string, ProjectLine>();
    const tally = await sendRows(this.#file, only ? keepProject(this.rows(), only) : this.rows(), async (rows) => {
      const needed = new Set(rows.flatMap((row) => ("project_id" in row && projects.get(row.project_id)) || []));
      for (const row of rows) if (row.kind === "project") projects.set(row.id, row);
      return (await remote.restore(this.header, [...needed], rows, into)).outcomes;
    });
    // A project can be linked to one that came after it.
    const linked = [...projects.values()].filter(({ linked_to }) => linked_to);
    for (const batch of splitIntoBatches(linked)) await remote.restore(this.header, batch, [], into);
    return tally;
  }

  async *rows(): Rows {
    let [number, rows, isPastHeader, hasEnded] = [0, 0, false, false];
    for await (const line of this.#file.lines(MAX_ROW_CHARS)) {
      number++;
      if (line?.trim() === "") continue;
      if (hasEnded) {
        this.damage = `goes on after its end marker, on line ${number}`;
        return;
      }
      if (!isPastHeader) {
        isPastHeader = true;
        continue;
      }
      const value = line && parseJson(AnyJson, line);
      const kind = OfKind.safeParse(value).data?.kind;
      if (kind === "end") {
        const stated = End.safeParse(value).data?.rows;
        hasEnded = true;
        this.damage = stated === rows ? undefined : `has ${rows} rows, and its end marker says ${stated ?? "nothing"}`;
        continue;
      }
      rows++;
      const unreadable = line === undefined ? TOO_LARGE : { invalid: "it is not valid JSON" };
      const row = value === undefined ? unreadable : readRow(BackupLine, value);
      yield { position: `line ${number}`, kind: isInvalid(row) ? kind : row.kind, row };
    }
  }
}

/** The one project of a backup that has this name or id. */
export function pickProject(projects: ProjectLine[], nameOrId: string): ProjectLine {
  const alias = nameAlias(nameOrId);
  const matches = projects.filter(({ id, aliases }) => id === nameOrId || aliases.includes(alias));
  if (matches[0] && matches.length === 1) return matches[0];
  const choices = (matches[0] ? matches : projects).map(({ id, name }) => oneLine(`${name} (${id})`)).join(", ");
  if (matches[0]) throw new Failure("ambiguous_project", `That name fits several projects. Pass an id: ${choices}.`);
  throw new Failure("not_found", `This backup has no such project. It has: ${choices || "none"}.`);
}

/** A row that cannot be read is kept, to be reported, since it may be the project's. */
async function* keepProject(rows: Rows, projectId: string): Rows {
  const sessions = new Set<string>();
  const belongs = (row: BackupLine): boolean => {
    if ("project_id" in row) return row.project_id === projectId;
    return "session_id" in row ? sessions.has(row.session_id) : row.kind === "project" && row.id === projectId;
  };
  for await (const positioned of rows) {
    const { row } = positioned;
    if (!isInvalid(row) && !belongs(row)) continue;
    if (!isInvalid(row) && row.kind === "session") sessions.add(row.id);
    yield positioned;
  }
}

export interface Statement {
  query: string;
  /** Already in Postgres's text format. */
  params: (string | null)[];
}

export interface StatementResult {
  fields: { name: string; dataTypeID: number }[];
  /** Arrays of raw Postgres text, which the driver parses. */
  rows: unknown[];
  rowCount: number | null;
  command: string;
}

/** A database behind the bridge. */
export interface Backend {
  /**
   * Runs the statements as one transaction, with `modes` such as `read only`.
   * Rejects with a SqlError when Postgres refused one. Any other error means that the database is down.
   */
  transact(statements: Statement[], modes: string[]): Promise<StatementResult[]>;
  close(): Promise<void>;
}

/** The fields that Neon's driver copies onto the error it throws. */
const ERROR_FIELDS: ReadonlySet<string> = new Set([
  "severity",
  "code",
  "detail",
  "hint",
  "position",
  "internalPosition",
  "internalQuery",
  "where",
  "schema",
  "table",
  "column",
  "dataType",
  "constraint",
  "file",
  "line",
  "routine",
]);

export class SqlError extends Error {
  override readonly name = "SqlError";
  readonly fields: Record<string, unknown>;

  constructor(cause: Error) {
    super(cause.message, { cause });
    this.fields = Object.fromEntries(Object.entries(cause).filter(([name]) => ERROR_FIELDS.has(name)));
  }
}

import * as z from "zod";

/** Runs the steps that this object has not run yet. Append to the list; never edit a released step. */
export function migrate(storage: DurableObjectStorage, steps: readonly string[]): void {
  const done = z.number().default(0).parse(storage.kv.get("schema_version"));
  if (done >= steps.length) return;
  storage.transactionSync(() => {
    for (const step of steps.slice(done)) storage.sql.exec(step);
    storage.kv.put("schema_version", steps.length);
  });
}

/** The results of a query that selects one JSON column. */
export function selectJson<T>(
  sql: SqlStorage,
  schema: z.ZodType<T>,
  query: string,
  ...bindings: SqlStorageValue[]
): T[] {
  return Array.from(sql.exec(query, ...bindings).raw(), ([json]) => schema.parse(JSON.parse(String(json))));
}

/** Whether `rows`, the part of a query that follows `FROM`, has any. */
export function exists(sql: SqlStorage, rows: string, ...bindings: SqlStorageValue[]): boolean {
  return sql.exec(`SELECT 1 FROM ${rows}`, ...bindings).toArray().length > 0;
}

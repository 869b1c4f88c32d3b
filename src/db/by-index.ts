import { sql } from "drizzle-orm";
import type { Database, Statement } from "./transaction.ts";

/**
 * Makes the rest of a transaction read through the index that gives each `order by`. An import outruns the planner's
 * statistics, and the embedded Postgres gathers none. Believing that a workspace has one row, the planner would read
 * all of it for each page or each id.
 */
export function preferIndexOrder(db: Database): Statement {
  // The penalty on a sort that cannot be avoided would otherwise trigger JIT compilation.
  return db.execute(sql`select set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`);
}

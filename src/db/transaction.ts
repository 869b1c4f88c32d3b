import { neon, neonConfig } from "@neondatabase/serverless";
import { type Column, eq, type SQL, sql } from "drizzle-orm";
import type { BatchItem, BatchResponse } from "drizzle-orm/batch";
import { drizzle, type NeonHttpDatabase } from "drizzle-orm/neon-http";
import { type DiskSettings, diskIsFull, LOW_DISK_BYTES, requireDiskRoom } from "../core/disk.ts";
import { Failure, getErrorCode, getErrorMessage } from "../core/failure.ts";
import { rowSecurityRefusal } from "../core/row-security.ts";
import { accountsRole, tenantRole, WORKSPACE_SETTING } from "./schema/index.ts";

export interface DatabaseSettings extends DiskSettings {
  DATABASE_URL: string;
  /** Set when a bridge speaks Neon's HTTP protocol in front of another Postgres. */
  DATABASE_HTTP_ENDPOINT?: string | undefined;
}

export type Database = NeonHttpDatabase;
export type Statement = BatchItem<"pg">;
type Statements = readonly Statement[];
type Build<T extends Statements> = (db: Database) => readonly [...T];
type Results<T extends Statements> = Promise<BatchResponse<T>>;

/** The driver has no timeout of its own. This one leaves room for Neon to wake. */
const TIMEOUT_MS = 10_000;

/** SQLSTATE classes that blame the data itself: data exception, constraint violation, limit exceeded. */
const BAD_DATA = /^(?:22|23|54)/;

const DISK_FULL = "53100";

/** No such setting exists, so setting it in place of `role` aborts the transaction with an error that names it. */
const BYPASS = { setting: "dejabug_role_bypasses_row_security", sqlState: "42704" };

/** Neon's statuses for a request or a response over 64 MB. Its driver gives a status only in the message. */
const TOO_LARGE = /^Server error \(HTTP status (?:413|507)\)/;

/** Postgres read the statement and said no. Sending it again would not help. */
export class Rejected extends Error {
  override readonly name = "Rejected";
  readonly sqlState: string;

  constructor(sqlState: string) {
    super(`SQLSTATE ${sqlState}`);
    this.sqlState = sqlState;
  }
}

const SQL_STATE = { notNull: "23502", foreignKey: "23503", unique: "23505" } as const;

/** For `catch`: turns these kinds of rejection into undefined, and lets all else through. */
export function ignoreViolation(...kinds: (keyof typeof SQL_STATE)[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof Rejected && kinds.some((kind) => error.sqlState === SQL_STATE[kind])) return undefined;
    throw error;
  };
}

/** A time by the database's clock, which is the one clock that every Worker shares. */
export function fromNow(seconds: number): SQL {
  return sql`(now() + make_interval(secs => ${seconds}))`;
}

/** For an optional filter: no condition when there is no value. */
export function eqIfGiven(column: Column, value: string | undefined): SQL | undefined {
  return value === undefined ? undefined : eq(column, value);
}

/** One transaction that can see and change only this workspace, whatever its statements ask for. */
export function asTenant<T extends Statements>(
  settings: DatabaseSettings,
  workspaceId: string,
  build: Build<T>,
): Results<T> {
  return transact(settings, tenantRole.name, workspaceId, build);
}

/** One transaction over users, teams and credentials. It cannot read what tenants stored. */
export function asAccounts<T extends Statements>(settings: DatabaseSettings, build: Build<T>): Results<T> {
  return transact(settings, accountsRole.name, "", build);
}

// Over HTTP a batch is the only transaction there is, so the role and the tenant are its first statement.
async function transact<T extends Statements>(
  settings: DatabaseSettings,
  role: string,
  workspaceId: string,
  build: Build<T>,
): Results<T> {
  if (settings.DATABASE_HTTP_ENDPOINT) neonConfig.fetchEndpoint = settings.DATABASE_HTTP_ENDPOINT;
  const network = settings.PRIVATE_NETWORK;
  if (network) neonConfig.fetchFunction = (url: string, init: RequestInit) => network.fetch(url, init);
  const timeout = new AbortController();
  const db = drizzle(neon(settings.DATABASE_URL, { fetchOptions: { signal: timeout.signal } }));
  const enter = db.execute(
    sql`select
      set_config(coalesce(
        (select ${BYPASS.setting}::text from pg_roles where rolname = ${role} and (rolsuper or rolbypassrls)), 'role'
      ), ${role}, true),
      set_config(${WORKSPACE_SETTING}, ${workspaceId}, true)`,
  );
  const statements = build(db);
  // Not AbortSignal.timeout: its timer cannot be cleared, and would keep an object from hibernating.
  const timer = setTimeout(() => timeout.abort(), TIMEOUT_MS);
  try {
    const [, ...results] = await db.batch([enter, ...statements]);
    return results;
  } catch (cause) {
    // The embedded database stops when it cannot write its log, and so gives no reason.
    if (!getErrorCode(cause)) await requireDiskRoom(settings, LOW_DISK_BYTES, cause);
    throw translateError(cause, role);
  } finally {
    clearTimeout(timer);
  }
}

/** Postgres quotes values in its messages, and those can be a user's text: only the code is passed on. */
function translateError(cause: unknown, role: string): Error {
  const code = getErrorCode(cause);
  if (code && BAD_DATA.test(code)) return new Rejected(code);
  if (code === DISK_FULL) return diskIsFull("The disk of the gateway's database", cause);
  if (code === BYPASS.sqlState && getErrorMessage(cause).includes(BYPASS.setting)) {
    return new Failure("unavailable", rowSecurityRefusal(role), { cause });
  }
  if (TOO_LARGE.test(getErrorMessage(cause))) {
    return new Failure("too_large", "That is more than the gateway's database takes at once. Ask for less.", { cause });
  }
  const reason = code ? `failed with SQLSTATE ${code}` : "is not answering";
  return new Failure("unavailable", `The gateway's database ${reason}. Try again shortly.`, { cause });
}

/**
 * Makes the rest of a transaction read through the index that gives each `order by`. An import outruns the planner's
 * statistics, and the embedded Postgres gathers none. Believing that a workspace has one row, the planner would read
 * all of it for each page or each id.
 */
export function preferIndexOrder(db: Database): Statement {
  // The penalty on a sort that cannot be avoided would otherwise trigger JIT compilation.
  return db.execute(sql`select set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`);
}

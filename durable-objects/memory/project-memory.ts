import { DurableObject } from "cloudflare:workers";
import { Diagnosis, diagnose, withoutValues } from "../../src/analysis/diagnosis.ts";
import { gatherEvidence } from "../../src/analysis/evidence.ts";
import type { DebugRequest } from "../../src/analysis/request.ts";
import { type Result, toResult } from "../../src/core/failure.ts";
import { newLogId } from "../../src/core/ids.ts";
import { type Lesson, MemoryEvent, type Report } from "../../src/core/memory/events.ts";
import { lessonOf } from "../../src/core/memory/lesson.ts";
import { type Lookup, lookUp, type Query } from "../../src/core/memory/lookup.ts";
import { type ErrorRecord, type MemoryState, stateOf } from "../../src/core/memory/record.ts";
import type { Person } from "../../src/core/principal.ts";
import { saveMemoryEvents } from "../../src/db/deliveries.ts";
import type { ObjectEnv } from "../env.ts";
import { Alarm } from "../support/alarm.ts";
import { type Backlog, OUTBOX_TABLE, Outbox } from "../support/outbox.ts";
import { migrate } from "../support/sqlite.ts";
import { Tenant } from "../tenant.ts";
import { DoubleSends, UNCOLLECTED_TABLE } from "./double-sends.ts";
import { fingerprint, MEMORY_TABLES, MemoryStore } from "./memory-store.ts";
import { metered } from "./metered.ts";

const MIGRATIONS = [MEMORY_TABLES + UNCOLLECTED_TABLE + OUTBOX_TABLE];

/** Room for each offered fix to fail before one holds. */
const REPORTS_PER_LOG = 5;

export interface Actor {
  workspaceId: string;
  projectId: string;
  by: Person;
}

export interface Receipt {
  /** Absent when the report repeats an earlier one, or comes after the log was settled. */
  lesson: Lesson | undefined;
  state: MemoryState;
}

/** One for each project in each workspace. It is the only writer of that memory, so counts are exact. */
export class ProjectMemory extends DurableObject<ObjectEnv> {
  readonly #sql = this.ctx.storage.sql;
  readonly #alarm = new Alarm(this.ctx.storage);
  readonly #store = new MemoryStore(this.#sql);
  readonly #doubleSends = new DoubleSends(this.#sql, this.#alarm, Diagnosis, withoutValues);
  readonly #outbox = new Outbox(this.#sql, this.#alarm, MemoryEvent, (delivery) =>
    saveMemoryEvents(this.env, delivery),
  );

  constructor(ctx: DurableObjectState, env: ObjectEnv) {
    super(ctx, env);
    migrate(ctx.storage, MIGRATIONS);
  }

  lookup(query: Query): Lookup {
    return lookUp(query, this.#store, Date.now());
  }

  /** Calls with one `key` are one call. The work runs here so that it outlives a caller who hangs up. */
  debug(
    actor: Actor,
    request: DebugRequest,
    key: string,
    receivedAt: number,
  ): Promise<Result<{ answer: Diagnosis; cached: boolean }>> {
    return toResult(() => this.#doubleSends.once(key, receivedAt, () => this.#investigateMetered(actor, request)));
  }

  collect(key: string): void {
    this.#doubleSends.collect(key);
  }

  /** Gives no receipt for a log that this project does not have. */
  report(actor: Actor, logId: string, report: Report): Promise<Result<Receipt | undefined>> {
    return toResult(() => {
      const log = this.#store.log(logId);
      if (!log) return undefined;
      const { signature, reports, settled } = log;
      if (settled || reports.includes(fingerprint(report)) || reports.length >= REPORTS_PER_LOG) {
        return { lesson: undefined, state: stateOf(this.#store.record(signature)) };
      }
      const lesson = lessonOf(report, log);
      const after = this.#commit({ ...actor, type: "reported", signature, logId, at: Date.now(), report, lesson });
      return { lesson, state: stateOf(after) };
    });
  }

  backlog(retryParked: boolean): Promise<Backlog> {
    return this.#outbox.backlog(retryParked);
  }

  override alarm(): Promise<void> {
    this.#alarm.rang();
    this.#doubleSends.expire();
    return this.#outbox.send();
  }

  async #investigateMetered(actor: Actor, request: DebugRequest): Promise<Diagnosis> {
    const { value, warning } = await metered(new Tenant(this.env, actor.workspaceId), async () => ({
      value: await this.#investigate(actor, request),
      isFree: false,
    }));
    return warning ? { ...value, notes: [...value.notes, warning] } : value;
  }

  async #investigate(actor: Actor, request: DebugRequest): Promise<Diagnosis> {
    const tenant = new Tenant(this.env, actor.workspaceId);
    const evidence = await gatherEvidence(request, (checkoutId, operation, input) =>
      tenant.relay(actor.by.id, checkoutId, operation, input),
    );

    // Other calls ran during that await, so memory is read only now, and nothing is awaited until the commit.
    const { query, headline, language, text, reproCommand, expected } = request;
    const at = Date.now();
    const logId = newLogId(actor.projectId);
    const findings = diagnose(query, this.#store, evidence, at);
    const after = this.#commit({
      ...actor,
      type: "sighted",
      signature: query.signature,
      logId,
      at,
      headline,
      language,
      text,
      reproCommand,
      expected,
      witness: { checkout: request.checkoutId, tree: evidence.treeState },
      filesRead: findings.local_files_read,
      engine: findings.engine,
      offered: findings.fixes.map(({ text, kind }) => ({ text, kind })),
    });
    return { debug_log_id: logId, ...findings, state_now: stateOf(after) };
  }

  #commit(event: MemoryEvent): ErrorRecord {
    const record = this.ctx.storage.transactionSync(() => {
      this.#outbox.append(event);
      return this.#store.apply(event);
    });
    this.ctx.waitUntil(this.#outbox.send());
    return record;
  }
}

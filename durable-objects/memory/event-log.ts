import { deletedName } from "../../src/core/accounts/audit.ts";
import { isCurrent } from "../../src/core/errors/signature/sign.ts";
import { Failure } from "../../src/core/failure.ts";
import { MemoryEvent } from "../../src/core/memory/events.ts";
import type { ErrorRecord } from "../../src/core/memory/record.ts";
import { listChangedErrors, resign } from "../../src/core/memory/resign.ts";
import type { Person } from "../../src/core/principal.ts";
import { projectDeleted } from "../../src/core/projects/project.ts";
import { isTombstone } from "../../src/core/transfer/backup.ts";
import { limitToOwnFixes } from "../../src/core/transfer/contribution.ts";
import type { Outcome } from "../../src/core/transfer/rows.ts";
import { readDeletedNames } from "../../src/db/deletion.ts";
import { saveMemoryEvents } from "../../src/db/deliveries.ts";
import type { ProjectKey } from "../../src/db/errors/summaries.ts";
import { type EventQuery, readEvents } from "../../src/db/memory-events.ts";
import type { ObjectEnv } from "../env.ts";
import { isErased } from "../support/erasure.ts";
import { Outbox } from "../support/outbox.ts";
import type { MemoryContext, MemoryStore } from "./memory-store.ts";
import { Rebuild } from "./rebuild.ts";
import { Summariser } from "./summariser.ts";
import { Upgrade } from "./upgrade.ts";

const REFOLD_ATTEMPTS = 5;
const NO_LOG = { invalid: "it is about a debug_error answer that is missing, or was left out" };

/** Marks a deleted account. What it contributed stays, with a placeholder for its email address. */
const deletedUserKey = (userId: string): string => `departed:${userId}`;

export class ErrorIsBusy extends Failure {
  constructor() {
    super("unavailable", "That error is being recorded again and again just now. Try again shortly.");
  }
}

/** Every change to a project's memory is an event, committed here with its effect and then sent to Postgres. */
export class EventLog {
  readonly outbox: Outbox<MemoryEvent>;
  readonly rebuild: Rebuild;
  readonly upgrade: Upgrade;
  readonly summariser: Summariser;
  readonly #ctx: DurableObjectState;
  readonly #env: ObjectEnv;
  readonly #store: MemoryStore;
  readonly #refolding = new Set<{ signatures: string[]; isStale: boolean }>();

  constructor(context: MemoryContext) {
    const { ctx, env, store, alarm } = context;
    this.#ctx = ctx;
    this.#env = env;
    this.#store = store;
    this.outbox = new Outbox(ctx.storage.sql, alarm, MemoryEvent, (delivery) => {
      const changed = delivery.flatMap(({ event }) =>
        event.type === "ran" ? [] : listChangedErrors(event, store.formerErrors),
      );
      return saveMemoryEvents(env, delivery, this.summariser.read(changed));
    });
    this.summariser = new Summariser(context, this.outbox);
    this.rebuild = new Rebuild(context, this.outbox, this.summariser);
    this.upgrade = new Upgrade(context, this.rebuild);
  }

  commit(event: MemoryEvent): ErrorRecord | undefined {
    const record = this.append(event);
    this.#ctx.waitUntil(this.outbox.send());
    return record;
  }

  /** Commits without sending, for many events in a row. The caller then sends the outbox. */
  append(sent: MemoryEvent): ErrorRecord | undefined {
    if (isErased(this.#ctx.storage)) throw projectDeleted();
    if (!isCurrent(sent.signature)) this.upgrade.refuseIfDue();
    const { id } = sent.by;
    const by = this.#ctx.storage.kv.get(deletedUserKey(id)) ? { id, email: deletedName(id) } : sent.by;
    const event = { ...sent, ...resign(sent, this.#store.formerErrors), by };
    for (const refold of this.#refolding) refold.isStale ||= refold.signatures.includes(event.signature);
    const { seq, record } = this.#ctx.storage.transactionSync(() => {
      if (isTombstone(event)) this.rebuild.discard();
      return { seq: this.outbox.append(event), record: this.#store.apply(event) };
    });
    this.rebuild.follow({ seq, event });
    return record;
  }

  /** Applies a backup's events in order. Those of a contribution leave other people's fixes and logs alone. */
  async restore(events: MemoryEvent[], isContribution: boolean): Promise<Outcome[]> {
    const outcomes = (await anonymiseDeletedUsers(this.#env, events)).map((sent): Outcome => {
      if (this.#store.appliedEvents.has(sent)) return "skipped";
      if (sent.type === "reported" && !this.#store.log(sent.logId)) return NO_LOG;
      // These replace what is stored. A backup's may replace older runs, and a contribution's none.
      const isState = sent.type === "ran" || sent.type === "tested";
      if (isState && this.#store.ci.hasState(sent, isContribution ? 0 : sent.at)) return "skipped";
      const event = isContribution ? this.#limitContribution(sent) : sent;
      if (!event) return "skipped";
      this.append(event);
      return "imported";
    });
    this.#ctx.waitUntil(this.outbox.send());
    return outcomes;
  }

  #limitContribution(sent: MemoryEvent): MemoryEvent | undefined {
    if (sent.type === "sighted" && this.#store.log(sent.logId)) return undefined;
    if (!isCurrent(sent.signature)) this.upgrade.refuseIfDue();
    const { formerErrors } = this.#store;
    const event = { ...sent, ...resign(sent, formerErrors) };
    const records = listChangedErrors(event, formerErrors).flatMap((signature) => this.#store.record(signature) ?? []);
    return limitToOwnFixes(event, records);
  }

  /** Takes a deleted account's address out of what is stored, and of every later event. */
  anonymiseUser({ id, email }: Person): void {
    const { sql, kv } = this.#ctx.storage;
    this.#ctx.storage.transactionSync(() => {
      this.discardReads();
      kv.put(deletedUserKey(id), true);
      // Inside a JSON string each quote is escaped, so this matches a person's field and never a user's text.
      const [named, unnamed] = [email, deletedName(id)].map((name) => `"email":${JSON.stringify(name)}`);
      sql.exec("UPDATE errors SET record = replace(record, ?1, ?2) WHERE instr(record, ?1)", named, unnamed);
      sql.exec("UPDATE outbox SET event = replace(event, ?1, ?2) WHERE instr(event, ?1)", named, unnamed);
    });
  }

  /** Restarts any rebuild or refold, since the events that it has read include something that is now deleted. */
  discardReads(): void {
    for (const refold of this.#refolding) refold.isStale = true;
    this.rebuild.discard();
  }

  /** Resolves once Postgres has every event that is not parked, and throws if it is not answering. */
  async flush(): Promise<void> {
    await this.outbox.send();
    if ((await this.outbox.backlog(false)).waiting === 0) return;
    throw new Failure("unavailable", "The gateway's database is not answering. Try again shortly.");
  }

  /** Recomputes these errors' records from Postgres, after some of their events were changed or deleted there. */
  async refold(project: ProjectKey, signatures: string[]): Promise<void> {
    const refold = { signatures, isStale: false };
    this.#refolding.add(refold);
    try {
      for (let attempt = 0; attempt < REFOLD_ATTEMPTS; attempt++) {
        refold.isStale = false;
        await this.flush();
        const events = await this.#readHistory({ ...project, signatures });
        if (isErased(this.#ctx.storage)) throw projectDeleted();
        if (refold.isStale) continue;
        this.#ctx.storage.transactionSync(() => this.#store.replace(signatures, events));
        return await this.summariser.resend(project, signatures);
      }
      throw new ErrorIsBusy();
    } finally {
      this.#refolding.delete(refold);
    }
  }

  async #readHistory(query: EventQuery): Promise<MemoryEvent[]> {
    const events: MemoryEvent[] = [];
    const withText = new Set<string>();
    for (let after = 0; ; ) {
      const page = await readEvents(this.#env, query, after);
      if (page.length === 0) return events;
      for (const { seq, event } of page) {
        // Only an error's first text is kept, and all of them might not fit in memory.
        events.push(withText.has(event.signature) && "text" in event ? { ...event, text: "" } : event);
        if ("text" in event) withText.add(event.signature);
        if (event.type === "forgotten") withText.delete(event.signature);
        after = seq;
      }
    }
  }
}

/** Asks Postgres by address: a backup may have a deleted account under another id, or go to a newer project. */
async function anonymiseDeletedUsers(env: ObjectEnv, events: MemoryEvent[]): Promise<MemoryEvent[]> {
  if (!events[0]) return [];
  const names = await readDeletedNames(env, events[0].workspaceId, [...new Set(events.map(({ by }) => by.email))]);
  return events.map((event) => ({ ...event, by: { ...event.by, email: names.get(event.by.email) ?? event.by.email } }));
}

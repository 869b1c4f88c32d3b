import { deletedName } from "../../src/core/accounts/audit.ts";
import type { MemoryEvent } from "../../src/core/memory/events.ts";
import type { Person } from "../../src/core/principal.ts";
import { readDeletedNames } from "../../src/db/deletion.ts";
import type { ObjectEnv } from "../env.ts";

const storageKey = (userId: string): string => `departed:${userId}`;

/** The users whose accounts are deleted. What they contributed stays, with a placeholder for their email address. */
export class DeletedUsers {
  readonly #storage: DurableObjectStorage;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  add({ id, email }: Person): void {
    const { sql, kv } = this.#storage;
    kv.put(storageKey(id), true);
    // Inside a JSON string each quote is escaped, so this matches a person's field and never a user's text.
    const [named, unnamed] = [email, deletedName(id)].map((name) => `"email":${JSON.stringify(name)}`);
    sql.exec("UPDATE errors SET record = replace(record, ?1, ?2) WHERE instr(record, ?1)", named, unnamed);
    sql.exec("UPDATE outbox SET event = replace(event, ?1, ?2) WHERE instr(event, ?1)", named, unnamed);
  }

  anonymise(person: Person): Person {
    return this.#storage.kv.get(storageKey(person.id)) ? { id: person.id, email: deletedName(person.id) } : person;
  }
}

/**
 * A backup may have a deleted account under another id, or go to a project created since. So Postgres is asked, by
 * email address.
 */
export async function anonymiseDeletedUsers(env: ObjectEnv, events: MemoryEvent[]): Promise<MemoryEvent[]> {
  if (!events[0]) return [];
  const names = await readDeletedNames(env, events[0].workspaceId, [...new Set(events.map(({ by }) => by.email))]);
  return events.map((event) => ({ ...event, by: { ...event.by, email: names.get(event.by.email) ?? event.by.email } }));
}

import { isDeepStrictEqual } from "node:util";
import type { Aftermath, History, Read, View, Write } from "./history.ts";
import { viewsAfter } from "./model.ts";

/**
 * Every way in which the gateway broke a promise. Postgres proposes an order for the writes. That order must hold each
 * as often as its answer allows, agree with the clients' clock, and through the model explain all that anyone saw.
 */
export function check({ writes, reads }: History, aftermath: Aftermath): string[] {
  const byId = new Map(writes.map((write) => [write.id, write]));
  const orders = bySubject(aftermath.stored.flatMap((id) => byId.get(id) ?? []));
  const readsOf = bySubject(reads);
  const subjects = new Set([...writes, ...reads].map(({ subject }) => subject));
  return [
    ...aftermath.stored.filter((id) => !byId.has(id)).map((id) => `invented: no client sent ${id}`),
    ...miscounted(writes, aftermath.stored),
    ...[...subjects].flatMap((subject) => [
      ...outOfOrder(orders.get(subject) ?? []),
      ...unexplained(subject, orders.get(subject) ?? [], readsOf.get(subject) ?? [], aftermath),
    ]),
  ];
}

function* miscounted(writes: Write[], stored: string[]): Generator<string> {
  const counts = new Map<string, number>();
  for (const id of stored) counts.set(id, (counts.get(id) ?? 0) + 1);
  for (const { id, kind, acknowledgedAt, isRefused } of writes) {
    const count = counts.get(id) ?? 0;
    if (count === 0 && acknowledgedAt !== undefined) yield `lost: ${id}, an acknowledged ${kind}`;
    if (count > 1) yield `repeated: ${id}, a ${kind}, is stored ${count} times`;
    if (count > 0 && isRefused) yield `stored though refused: ${id}`;
  }
}

function* outOfOrder(order: Write[]): Generator<string> {
  let latest: Write | undefined;
  for (const write of order) {
    if (latest && isAcknowledgedBy(write, latest.sentAt)) {
      yield `reordered: ${write.id} was acknowledged before ${latest.id} was sent, and is stored after it`;
    }
    if (!latest || write.sentAt > latest.sentAt) latest = write;
  }
}

function* unexplained(subject: string, order: Write[], reads: Read[], aftermath: Aftermath): Generator<string> {
  const views = viewsAfter(order);
  const differs = (what: string, found: View | undefined, expected: View | undefined): string[] =>
    isDeepStrictEqual(found, expected) ? [] : [`${what}: ${JSON.stringify({ subject, found, expected })}`];

  for (const [index, { id, before }] of order.entries()) {
    if (before) yield* differs(`wrong answer to ${id}`, before, views[index]);
  }
  for (const { sentAt, answeredAt, view } of reads) {
    const atLeast = order.findLastIndex((write) => isAcknowledgedBy(write, sentAt)) + 1;
    const firstUnsent = order.findIndex((write) => write.sentAt > answeredAt);
    const possible = views.slice(atLeast, firstUnsent < 0 ? undefined : firstUnsent + 1);
    if (!possible.some((each) => isDeepStrictEqual(each, view))) {
      yield `impossible read: ${JSON.stringify({ subject, view, possible })}`;
    }
  }
  yield* differs("object differs from the model", aftermath.objects.get(subject), views.at(-1));
  yield* differs("rebuild differs from the object", aftermath.rebuilt.get(subject), aftermath.objects.get(subject));
}

function isAcknowledgedBy({ acknowledgedAt }: Write, time: number): boolean {
  return acknowledgedAt !== undefined && acknowledgedAt < time;
}

function bySubject<T extends { subject: string }>(items: T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) if (!groups.get(item.subject)?.push(item)) groups.set(item.subject, [item]);
  return groups;
}

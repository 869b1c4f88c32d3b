import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { callGateway } from "../../src/client/http.ts";
import { asSuperuser } from "../../test/support/scratch-database.ts";
import { callTool } from "./call.ts";
import { check } from "./check.ts";
import { type Clients, errorOf, Lookup } from "./clients.ts";
import type { View } from "./history.ts";
import { judge, judgeNone, say } from "./report.ts";
import type { Stack } from "./stack.ts";
import { inLanes, until } from "./wait.ts";

const Backlogs = z.object({
  backlogs: z.array(z.object({ waiting: z.number(), parked: z.number() })),
  next: z.string().optional(),
});
const Step = z.object({ done: z.boolean(), projects: z.array(z.object({ id: z.string() })).default([]) });
const Stored = z.array(z.object({ id: z.string() }));

const STORED = `select coalesce(event ->> 'expected', event -> 'report' ->> 'finalFix', event ->> 'type') as id
  from memory_events order by workspace_id, project_id, seq`;

/** Waits for the outboxes to drain by themselves, rebuilds every object, and holds it all against the history. */
export async function audit(stack: Stack, clients: Clients): Promise<void> {
  const drained = async (after?: string): Promise<boolean> => {
    const { backlogs, next } = await callGateway(stack.admin, "/admin/outbox", Backlogs, { after });
    return backlogs.every(({ waiting }) => waiting === 0) && (next === undefined || drained(next));
  };
  await until("Postgres has caught up", () => drained(), 1_000);

  const stored = Stored.parse(await asSuperuser(STORED, stack.postgres.url())).map(({ id }) => id);
  const before = await lookUpAll(clients);
  const workspaces = new Set([...clients.subjects.values()].map(({ place }) => place.email));
  await inLanes([...workspaces], (workspace) => rebuild(stack, workspace));
  const after = await lookUpAll(clients);

  const { writes, reads } = clients.history;
  const acknowledged = writes.filter(({ acknowledgedAt }) => acknowledgedAt !== undefined).length;
  const unanswered = writes.filter(({ acknowledgedAt, isRefused }) => acknowledgedAt === undefined && !isRefused);
  const isStored = new Set(stored);
  judge("acknowledged writes", String(acknowledged), "some", acknowledged > 0);
  say(
    "unanswered writes",
    `${unanswered.length}, of which ${unanswered.filter(({ id }) => isStored.has(id)).length} took effect`,
  );
  say("repeats counted once", String(clients.recognisedRepeats));
  say("lookups checked", `${reads.length}, of ${clients.subjects.size} errors`);
  judge("read through a relay", `${clients.throughRelay} diagnoses`, "some", clients.throughRelay > 0);
  judgeNone("broken promises", check(clients.history, { stored, objects: viewsOf(before), rebuilt: viewsOf(after) }));
  // The model knows no dates, authors or earlier fixes, so the whole answers are compared too.
  judgeNone(
    "changed by a rebuild",
    [...before.keys()].filter((name) => !isDeepStrictEqual(before.get(name), after.get(name))),
  );
  judgeNone("defects logged", stack.defects());
}

async function lookUpAll({ subjects }: Clients): Promise<Map<string, unknown>> {
  const answers = await inLanes([...subjects], async ([name, subject]): Promise<[string, unknown]> => {
    const lookUp = async () => (await callTool(subject.place.gateway, "lookup_error", errorOf(subject))).value;
    return [name, await until(`${name} is looked up`, lookUp)];
  });
  return new Map(answers);
}

function viewsOf(answers: Map<string, unknown>): Map<string, View> {
  return new Map([...answers].map(([name, answer]) => [name, Lookup.parse(answer)]));
}

async function rebuild({ admin }: Stack, workspace: string): Promise<void> {
  const finish = (what: string, body: object): Promise<z.infer<typeof Step>> =>
    until(`${workspace}'s ${what} is rebuilt`, async () => {
      const step = await callGateway(admin, `/admin/rebuild/${what}`, Step, { workspace, ...body });
      return step.done ? step : undefined;
    });
  for (const { id } of (await finish("gate", {})).projects) await finish("memory", { project: id });
}

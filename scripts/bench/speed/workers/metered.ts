// The built Worker with a meter and a way to seed it. Nothing is timed on this one.

import * as z from "zod";
import product, { ProjectMemory as BuiltMemory } from "../../../../dist/worker.js";
import { MemoryStore } from "../../../../durable-objects/memory/memory-store.ts";
import { recognise } from "../../../../src/core/errors/recognise.ts";
import { newLogId } from "../../../../src/core/ids.ts";
import type { Actor } from "../../../../src/core/memory/events.ts";
import type { Env } from "../../../../src/gateway/http/env.ts";
import { readKeyWorkspace } from "../../../../src/gateway/services/auth/seal.ts";
import { DIFF, FIXED_EVERY, shortTrace } from "../errors.ts";
import { meterNamespace, meterStorage, readMeter } from "./meter.ts";

export * from "../../../../dist/worker.js";

const Seed = z.object({ key: z.string(), project: z.string(), from: z.int(), to: z.int() });

export class ProjectMemory extends BuiltMemory {
  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    meterStorage(ctx.storage);
  }

  /** Through the product's own store, but not its outbox, since no timed call reads Postgres. */
  seed(actor: Actor, from: number, to: number): void {
    const store = new MemoryStore(this.ctx.storage.sql);
    for (let number = from; number < to; number++) {
      const text = shortTrace(number);
      const [{ signature, headline, language }] = recognise(text).errors;
      const common = { ...actor, signature, logId: newLogId(actor.projectId), at: Date.now() };
      const blank = { witness: {}, filesRead: [], offered: [] };
      store.apply({ ...common, ...blank, type: "sighted", engine: "evidence", headline, language, text });
      if (number % FIXED_EVERY > 0) continue;
      const held = { text: "Give the value its default before it is read.", kind: "code", diff: DIFF } as const;
      store.apply({ ...common, type: "reported", report: { result: "worked_modified" }, lesson: { held } });
    }
  }
}

async function seed(request: Request, env: Env): Promise<Response> {
  const { key, project, from, to } = Seed.parse(await request.json());
  const workspaceId = z.string().parse(readKeyWorkspace(env.DEJABUG_SECRET, key));
  const [{ id: projectId }] = await env.WORKSPACE_GATE.getByName(workspaceId).findProjects(project);
  const actor = { workspaceId, projectId, by: { id: "seed", email: "seed@example.com" } };
  await env.PROJECT_MEMORY.getByName(`${workspaceId}/${projectId}`).seed(actor, from, to);
  return Response.json(readMeter());
}

export default {
  fetch(request: Request, env: Env, ctx: ExecutionContext): Response | Promise<Response> {
    meterNamespace(env.PROJECT_MEMORY);
    const { pathname } = new URL(request.url);
    if (pathname === "/bench/meter") return Response.json(readMeter());
    return pathname === "/bench/seed" ? seed(request, env) : product.fetch(request, env, ctx);
  },
};

import { type Context, Hono } from "hono";
import * as z from "zod";
import type { Learned } from "../../../durable-objects/memory/proof-writer.ts";
import { Tenant } from "../../../durable-objects/tenant.ts";
import { recognise } from "../../core/errors/recognise.ts";
import { Failure } from "../../core/failure.ts";
import { Presence } from "../../core/fixes/presence.ts";
import { keyOf } from "../../core/memory/error-key.ts";
import { type Actor, Witness } from "../../core/memory/events.ts";
import { failuresOf } from "../../core/memory/failures.ts";
import { fitToCheckout } from "../../core/memory/fit.ts";
import { EMPTY_MEMORY, type Lookup, lookUp, queryOf } from "../../core/memory/lookup.ts";
import { observationsOf } from "../../core/memory/observation.ts";
import type { Recollection } from "../../core/memory/recollection.ts";
import type { Principal, Scope } from "../../core/principal.ts";
import { Repository } from "../../core/projects/project.ts";
import { MAX_PROOFS, ProjectFiles, Proof } from "../../core/protocol/proof.ts";
import { requireBinding } from "../auth/binding.ts";
import { requireScope } from "../auth/scope.ts";
import { originOf } from "../http/addresses.ts";
import type { AppEnv } from "../http/env.ts";
import { parseBody } from "../http/parse-arguments.ts";
import { storable } from "../mcp/tools/shared/parameters.ts";
import { withdraw } from "../services/accounts/withdraw.ts";
import { errorUrl } from "../web/dashboard/error/url.ts";

// A command line and its gateway upgrade separately, so unknown fields are ignored.
const FromCheckout = z.object({ repository: Repository, workspace: z.string().optional() });
const OfError = FromCheckout.extend({ text: z.string() });
const Sighting = OfError.extend({
  command: storable(500),
  witness: Witness.refine((witness) => JSON.stringify(witness).length < 200, "it is too long"),
  files: ProjectFiles.optional(),
  foundFixes: z
    .array(z.object({ patch: z.string(), presence: Presence }))
    .max(20)
    .default([]),
});
const Proofs = FromCheckout.extend({ proofs: z.array(Proof).min(1).max(MAX_PROOFS) });
const Withdrawal = FromCheckout.extend({
  text: z.string().optional(),
  signature: z.string().max(100).optional(),
  project: z.string().max(500).optional(),
  /** Which fix to retract, as `/proofs` named it. */
  fix: z.number().optional(),
});

/** A project's memory, for `dejabug run` and `dejabug memory`, which have a checkout and no relay. */
export const memory = new Hono<AppEnv>();

memory.post("/lookup", async (c) => {
  const body = await parseBody(OfError, c.req.raw);
  const principal = admit(c, body, ["memory:read"]);
  const tenant = new Tenant(c.env, principal.workspace.id);
  const project = await tenant.gate((gate) => gate.findRepositoryProject(body.repository));
  const { errors } = recognise(body.text);
  const query = queryOf(errors);
  const known: Lookup = project
    ? await tenant.memory(project.id, (stub) => stub.lookup(query))
    : lookUp(query, EMPTY_MEMORY, Date.now());
  const { signature } = known;
  const isKnown = project && known.state !== "unseen";
  const url = isKnown ? errorUrl({ origin: originOf(c), principal }, project.id, signature) : undefined;
  return c.json({ ...known, weakness: errors[0].weakness, url, project: project?.name ?? body.repository.folderName });
});

memory.post("/sightings", async (c) => {
  const body = await parseBody(Sighting, c.req.raw);
  const { tenant, actor } = await enter(c, body, "memory:write");
  const failures = failuresOf(recognise(body.text), body.files);
  const run = { failures, reproCommand: body.command, witness: body.witness };
  // What a checkout holds is a relay's word.
  const found = c.var.principal.scopes.includes("relay") ? body.foundFixes : [];
  const known: Recollection = await tenant.memory(actor.projectId, (stub) => stub.sightRun(actor, run, found), {
    mayRetry: false,
  });
  return c.json({ state: fitToCheckout(known, found).state });
});

memory.post("/proofs", async (c) => {
  const receivedAt = Date.now();
  const body = await parseBody(Proofs, c.req.raw);
  const { tenant, actor, project } = await enter(c, body, "memory:write", "relay");
  const observations = observationsOf(body.proofs, receivedAt);
  const stored: Learned[] = await tenant.memory(actor.projectId, (stub) => stub.learn(actor, observations));
  const fixes = stored.map(({ proof, headline, signature, fixAt }) => ({ proof, headline, signature, fix: fixAt }));
  return c.json({ learned: fixes.map(({ headline }) => headline), project, fixes });
});

for (const [path, type] of [
  ["/retract", "retracted"],
  ["/forget", "forgotten"],
] as const) {
  memory.post(path, async (c) => {
    const body = await parseBody(Withdrawal, c.req.raw);
    const { actor, project } = await enter(c, body, "memory:read", "memory:write");
    const error = body.signature ? { signature: body.signature } : body.text && keyOf(recognise(body.text).errors[0]);
    if (!error) throw new Failure("invalid_argument", "Name the error by its signature or its text.");
    const was = await withdraw(c.env, actor, error, type, body.fix);
    const fix = body.fix === undefined ? "fix for that error" : "such fix for that error";
    if (!was)
      throw new Failure("not_found", `The project ${project} has no ${type === "retracted" ? fix : "such error"}.`);
    return c.json({ ...was, project });
  });
}

function admit(
  { var: { principal } }: Context<AppEnv>,
  { workspace }: z.infer<typeof FromCheckout>,
  scopes: Scope[],
): Principal {
  for (const scope of scopes) requireScope(principal, scope, "This");
  requireBinding(principal, workspace);
  return principal;
}

/** For a call that stores something: makes the repository's project if it is new. */
async function enter(
  c: Context<AppEnv>,
  body: z.infer<typeof FromCheckout> & { project?: string | undefined },
  ...scopes: Scope[]
): Promise<{ tenant: Tenant; actor: Actor; project: string }> {
  const { workspace, user } = admit(c, body, scopes);
  const { repository, project: named } = body;
  const tenant = new Tenant(c.env, workspace.id);
  const [found, another] = await tenant.gate(async (gate) =>
    named ? gate.findProjects(named) : [await gate.ensureRepositoryProject(workspace.id, repository)],
  );
  if (!found || another)
    throw new Failure("not_found", "No one project has that name. `dejabug project list` shows their ids.");
  return { tenant, actor: { workspaceId: workspace.id, projectId: found.id, by: user }, project: found.name };
}

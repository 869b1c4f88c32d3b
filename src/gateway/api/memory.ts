import { type Context, Hono } from "hono";
import * as z from "zod";
import { CiOutcome, CiProof, CiRun } from "../../core/ci/report.ts";
import { recognise } from "../../core/errors/recognise.ts";
import { Failure } from "../../core/failure.ts";
import { Presence } from "../../core/fixes/presence.ts";
import { toErrorKey } from "../../core/memory/error-key.ts";
import { CheckoutState } from "../../core/memory/events.ts";
import type { Scope } from "../../core/principal.ts";
import { Repository } from "../../core/projects/project.ts";
import { MAX_PROOFS, ProjectFiles, Proof } from "../../core/protocol/proof.ts";
import { describeOldClient, isTooOld, USER_AGENT_PREFIX } from "../../core/protocol/versions.ts";
import { getCaller } from "../auth/authenticate.ts";
import { getGatewayOrigin } from "../http/addresses.ts";
import type { AppEnv } from "../http/env.ts";
import { parseBody } from "../http/parse-arguments.ts";
import { errorUrl } from "../http/paths.ts";
import { storable } from "../http/storable.ts";
import { type Caller, requireBinding, requireScope } from "../services/caller.ts";
import { chooseProject } from "../services/choose-project.ts";
import { storeCiFixes } from "../services/ci/fixes.ts";
import { listCiPasses, listWatchedErrors, recordCiRun } from "../services/ci/runs.ts";
import { type ErrorLookup, lookUpError, recordFailedRun } from "../services/memory/look-up.ts";
import { type StoredProofs, storeRepositoryProofs } from "../services/memory/outcomes.ts";
import { changeError, readRetractedFixes } from "../services/memory/review.ts";

// A command line may be newer than its gateway, so unknown fields are ignored.
const FromCheckout = z.object({ repository: Repository, workspace: z.string().optional() });
const ErrorText = FromCheckout.extend({ text: z.string() });
const Lookup = ErrorText.extend({ withRetracted: z.boolean().optional() });
const FoundFix = z.object({ patch: z.string(), presence: Presence });
const Sighting = ErrorText.extend({
  command: storable(500),
  witness: CheckoutState.refine((witness) => JSON.stringify(witness).length < 200, "it is too long"),
  files: ProjectFiles.optional(),
  foundFixes: z.array(FoundFix).max(20).optional(),
});
const Watching = FromCheckout.extend({ run: CiRun, withTexts: z.boolean() });
const RunReport = FromCheckout.extend({ run: CiRun, outcome: CiOutcome, files: ProjectFiles.optional() });
const RunFixes = FromCheckout.extend({ run: CiRun, proofs: z.array(CiProof).min(1).max(MAX_PROOFS) });
const Passes = FromCheckout.extend({ command: z.string().max(8_000).optional(), text: z.string().optional() });
const Proofs = FromCheckout.extend({ proofs: z.array(Proof).min(1).max(MAX_PROOFS) });
const Change = FromCheckout.extend({
  text: z.string().optional(),
  signature: z.string().max(100).optional(),
  project: z.string().max(500).optional(),
  /** Which fix to retract or restore, as `/proofs` named it. */
  fix: z.number().optional(),
});

/** A project's memory, for `dejabug run` and `dejabug memory`, which have a checkout and no relay. */
export const memory = new Hono<AppEnv>();

memory.use((c, next) => {
  // Release 0.2.0 sent no User-Agent at all. Other HTTP clients, such as curl, send their own.
  const agent = c.req.header("User-Agent");
  const isOld = !agent || (agent.startsWith(USER_AGENT_PREFIX) && isTooOld(agent.slice(USER_AGENT_PREFIX.length)));
  if (isOld) throw new Failure("unsupported", describeOldClient(getGatewayOrigin(c)));
  return next();
});

memory.post("/lookup", async (c) => {
  const { repository, workspace, text, withRetracted } = await parseBody(Lookup, c.req.raw);
  const caller = admit(c, workspace, "memory:read");
  // `dejabug memory show` asks for the retracted fixes. It is somebody reading memory, and not being handed a fix.
  const lookup = await lookUpError(caller, text, { repository }, !withRetracted);
  const [{ id }, { signature, earlier_fixes }] = [lookup.choice.project, lookup.memory];
  const retracted = withRetracted && id && earlier_fixes ? await readRetractedFixes(caller, id, signature) : undefined;
  return c.json({ ...showLookup(c, caller, lookup), retracted_fixes: retracted });
});

// The answer is a lookup too, so that a failing command costs one request.
memory.post("/sightings", async (c) => {
  const { repository, workspace, text, ...run } = await parseBody(Sighting, c.req.raw);
  const caller = admit(c, workspace, "memory:read");
  const lookup = await lookUpError(caller, text, { repository });
  return c.json({ lookup: showLookup(c, caller, lookup), ...(await recordFailedRun(caller, lookup, run)) });
});

memory.post("/ci/watched", async (c) => {
  const { repository, workspace, run, withTexts } = await parseBody(Watching, c.req.raw);
  return c.json({ watched: await listWatchedErrors(admit(c, workspace, "memory:read"), repository, run, withTexts) });
});

memory.post("/ci/runs", async (c) => {
  const { workspace, ...report } = await parseBody(RunReport, c.req.raw);
  const caller = admit(c, workspace, "memory:read");
  const { lookups, ended, note } = await recordCiRun(caller, report);
  return c.json({ lookups: lookups.map((lookup) => showLookup(c, caller, lookup)), ended, note });
});

memory.post("/ci/fixes", async (c) => {
  const { repository, workspace, run, proofs } = await parseBody(RunFixes, c.req.raw);
  const caller = admit(c, workspace, "memory:read", "memory:write");
  return c.json(showLearned(await storeCiFixes(caller, repository, run, proofs)));
});

memory.post("/ci/passes", async (c) => {
  const { repository, workspace, ...about } = await parseBody(Passes, c.req.raw);
  const caller = admit(c, workspace, "memory:read");
  const { project } = await chooseProject(caller, { repository });
  return c.json({ passes: await listCiPasses(caller, project.id, about) });
});

memory.post("/proofs", async (c) => {
  const { repository, workspace, proofs } = await parseBody(Proofs, c.req.raw);
  const caller = admit(c, workspace, "memory:write", "relay");
  return c.json(showLearned(await storeRepositoryProofs(caller, repository, proofs)));
});

for (const [path, type, subject] of [
  ["/retract", "retracted", "fix for that error"],
  ["/restore", "restored", "retracted fix for that error"],
  ["/forget", "forgotten", "error"],
] as const) {
  memory.post(path, async (c) => {
    const { workspace, text, signature, fix, ...hints } = await parseBody(Change, c.req.raw);
    const caller = admit(c, workspace, "memory:read", "memory:write");
    const error = signature ? { signature } : text && toErrorKey(recognise(text).errors[0]);
    if (!error) throw new Failure("invalid_argument", "Name the error by its signature or its text.");
    const { project } = await chooseProject(caller, hints);
    const changed = await changeError(caller, project.id, error, type, fix);
    if (changed) return c.json({ ...changed, project: project.name });
    if (hints.project && !project.id)
      throw new Failure("not_found", "No one project has that name. `dejabug project list` shows their ids.");
    const isNamed = type === "forgotten" || fix !== undefined;
    throw new Failure("not_found", `The project ${project.name} has no ${isNamed ? "such " : ""}${subject}.`);
  });
}

/** `bound` is the workspace that the checkout is bound to. */
function admit(c: Context<AppEnv>, bound: string | undefined, ...scopes: Scope[]): Caller {
  const caller = getCaller(c);
  for (const scope of scopes) requireScope(caller, scope, "This");
  requireBinding(caller, bound);
  return caller;
}

function showLearned({ project, offered }: { project: { name: string }; offered: StoredProofs["offered"] }): object {
  const fixes = offered.map(({ proof, headline, signature, fixAt }) => ({ proof, headline, signature, fix: fixAt }));
  return { project: project.name, fixes };
}

function showLookup(c: Context<AppEnv>, { workspace }: Caller, { memory, choice, recognition }: ErrorLookup): object {
  const { id, name } = choice.project;
  const hasPage = id && memory.state !== "unseen";
  const url = hasPage ? errorUrl({ origin: getGatewayOrigin(c), workspace }, id, memory.signature) : undefined;
  return { ...memory, weakness: recognition.errors[0].weakness, url, project: name };
}

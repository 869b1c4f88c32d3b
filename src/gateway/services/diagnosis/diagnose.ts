import { analyse } from "../../../analysis/analyse.ts";
import { type Classification, classify } from "../../../analysis/classify.ts";
import { buildFindings, type Diagnosis, type Findings } from "../../../analysis/diagnosis.ts";
import { digest } from "../../../core/digest.ts";
import { Failure, type Result, toResult, unwrap } from "../../../core/failure.ts";
import { EMPTY_MEMORY, fitRecall, type Recall, recall } from "../../../core/memory/lookup.ts";
import type { ProjectRef } from "../../../core/projects/project.ts";
import { LIMITS } from "../../../core/protocol/debugging.ts";
import type { OutputOf } from "../../../core/protocol/operations.ts";
import { REDACTED } from "../../../core/redaction/detector.ts";
import { type Caller, tenantFor } from "../caller.ts";
import { createActor, useProject } from "../choose-project.ts";
import { noteActivity } from "../journal/history.ts";
import { askCheckout, askRelay, type CheckoutAnswer, choosePageRelay } from "../relays/ask.ts";
import { type ErrorDescription, type PreparedRequest, prepareRequest } from "./request.ts";

/** The rest of an investigation should not wait long for a picture. */
const SCREENSHOT_MS = 20_000;

type MaybeWithoutText = Omit<ErrorDescription, "errorText"> & { errorText?: string | undefined };

interface Diagnosed extends PreparedRequest {
  project: ProjectRef;
  diagnosis: Diagnosis;
  /** This call was a double send, and got the first one's answer. */
  cached: boolean;
  /** Of the command, when it was run for its output. */
  trace: OutputOf<"trace"> | undefined;
}

/** Records a sighting of an error and diagnoses it. `signal` says whether the caller is still there to collect that. */
export async function diagnoseError(
  caller: Caller,
  args: MaybeWithoutText,
  signal: AbortSignal,
): Promise<Diagnosed | { pendingIn: string }> {
  const ran = args.errorText === undefined ? await runForOutput(caller, args) : undefined;
  if (ran?.output.status === "pending") return { pendingIn: ran.project };
  const trace = ran?.output;
  const prepared = await prepareRequest(caller, { ...args, errorText: args.errorText ?? trace?.printed ?? "" });
  const ending = trace && { ending: { status: trace.status ?? "exited", exit_code: trace.exit_code } };
  const request = { ...prepared.request, ...ending };

  const project = await useProject(caller, prepared.choice);
  const [tenant, actor] = [tenantFor(caller), createActor(caller, project.id)];
  // What a command prints differs from run to run, in its timings at least, so it is no part of a double send's key.
  const sent = trace ? [args, request.relayId, request.query.signature] : request;
  const key = digest(JSON.stringify([caller.user.id, sent]));
  // A second attempt could run the command a second time.
  const mayRetry = !(request.reproCommand && prepared.checkout);
  const answered = unwrap(
    await tenant.memory(project.id, (memory) => memory.debug(actor, request, key, caller.receivedAt), { mayRetry }),
  );
  if (!answered) return { pendingIn: project.name };
  if (!signal.aborted) await tenant.memory(project.id, (memory) => memory.collect(answered.key));
  return { ...prepared, project, diagnosis: answered.answer, cached: answered.cached, trace };
}

/** For a call without the error's text: runs the command, recording its calls, and gives what it printed. */
async function runForOutput(
  caller: Caller,
  { reproCommand: command, cwd, project, projectRoot }: MaybeWithoutText,
): Promise<CheckoutAnswer<OutputOf<"trace">>> {
  const refuse = (reason: string): Failure => new Failure("invalid_argument", `errorText is needed, since ${reason}`);
  if (command === undefined) throw refuse("there is no reproCommand to run.");
  if (command.includes(REDACTED)) throw refuse("reproCommand holds a credential or personal data, which was redacted.");
  if (!caller.scopes.includes("relay")) throw refuse("this key lacks the relay scope to run reproCommand.");
  const hints = { project, projectRoot, filePath: cwd };
  const ran = await askCheckout(caller, hints, "trace", { command, cwd, waitMs: LIMITS.waitMs });
  if (ran.output.status !== "pending" && ran.output.printed === undefined)
    throw refuse("reproCommand passed. Nothing was recorded.");
  return ran;
}

export interface Investigation extends PreparedRequest {
  classification: Classification;
  findings: Findings;
  /** Tried for a visual bug, and taken if the relay's owner wants that. It never fails the call. */
  screenshot: Result<OutputOf<"auto_capture">> | undefined;
}

/** A diagnosis by the rules alone: it runs nothing, asks no model, and counts as no sighting. */
export async function investigateError(caller: Caller, args: ErrorDescription): Promise<Investigation> {
  const prepared = await prepareRequest(caller, args);
  const { request, choice, checkout } = prepared;
  const { id } = choice.project;
  const known: Recall = id
    ? await tenantFor(caller).memory(id, (stub) => stub.recall(request.query))
    : recall(request.query, EMPTY_MEMORY, Date.now());
  const classification = classify(request);
  const [analysis, screenshot] = await Promise.all([
    analyse(request, { askRelay: (...ask) => askRelay(caller, ...ask), recall: () => known }),
    classification.category === "visual" && checkout
      ? toResult(() => askRelay(caller, choosePageRelay(checkout), "auto_capture", { waitMs: SCREENSHOT_MS }))
      : undefined,
  ]);

  const findings = buildFindings(request, analysis, fitRecall(known, analysis.found));
  const rootCause = findings.root_cause ?? undefined;
  await noteActivity(caller, id, findings.memory.signature, { tool: "debug_investigate", rootCause });
  return { ...prepared, classification, findings, screenshot };
}

import { analyse } from "../../../analysis/analyse.ts";
import { type Classification, classify } from "../../../analysis/classify.ts";
import { buildFindings, type Diagnosis, type Findings } from "../../../analysis/diagnosis.ts";
import type { DebugRequest } from "../../../analysis/request.ts";
import { digest } from "../../../core/digest.ts";
import { toLanguage } from "../../../core/errors/language.ts";
import { type Recognition, recognise } from "../../../core/errors/recognise.ts";
import type { RecognisedError } from "../../../core/errors/recognition.ts";
import { isOwn } from "../../../core/errors/thrown.ts";
import { Failure, type Result, toResult, unwrap } from "../../../core/failure.ts";
import { listFailures } from "../../../core/memory/failures.ts";
import { listHandedFixes } from "../../../core/memory/handovers.ts";
import { buildQuery, EMPTY_MEMORY, fitRecall, type Recall, recall } from "../../../core/memory/lookup.ts";
import { type Checkout, isAbsolutePath, relativeTo } from "../../../core/projects/checkout.ts";
import { LIMITS } from "../../../core/protocol/debugging.ts";
import type { OutputOf } from "../../../core/protocol/operations.ts";
import type { ProjectFiles } from "../../../core/protocol/proof.ts";
import { REDACTED } from "../../../core/redaction/detector.ts";
import { redactCode } from "../../../core/redaction/redact.ts";
import { printable } from "../../../core/text/printable.ts";
import { type Caller, tenantFor } from "../caller.ts";
import {
  chooseProject,
  createActor,
  describeAmbiguity,
  type ProjectChoice,
  type ProjectHints,
  useProject,
} from "../choose-project.ts";
import { noteActivity } from "../journal/history.ts";
import { countHandover } from "../memory/handovers.ts";
import { askCheckout, askRelay, type CheckoutAnswer, choosePageRelay } from "../relays/ask.ts";

/** The rest of an investigation should not wait long for a picture. */
const SCREENSHOT_MS = 20_000;

const NO_RELAY =
  "No relay is connected for this project, so no local file was read. With `dejabug relay` running in its folder, this answer would hold the source around each line that the error names.";
const NO_RELAY_SCOPE = "This key lacks the relay scope, so no local file was read.";
const NOT_STORED = "Nothing was stored, and no model was asked.";
const NO_ROOM = "This workspace is at its storage limit. Use debug_trace or debug_probe, which store nothing.";
const HOLDS_SECRET =
  "It holds a credential or personal data, which was redacted. Use debug_probe, which stores nothing.";

interface ErrorDescription
  extends ProjectHints,
    Partial<Pick<DebugRequest, "language" | "cwd" | "reproCommand" | "expected">> {
  errorText: string;
  files?: string[] | undefined;
  codeSnippet?: string | undefined;
  snippetStartLine?: number | undefined;
}

export interface PreparedRequest {
  request: DebugRequest;
  recognition: Recognition;
  choice: ProjectChoice;
  /** The one whose files may be read. */
  checkout: Checkout | undefined;
  /** Why there is none. */
  noCheckoutNote: string | undefined;
}

type MaybeWithoutText = Omit<ErrorDescription, "errorText"> & { errorText?: string | undefined };

interface Diagnosed extends PreparedRequest {
  project: ProjectChoice["project"];
  /** At the storage limit it has no `debug_log_id`. */
  diagnosis: Findings & Partial<Diagnosis>;
  /** This call was a double send, and got the first one's answer. */
  cached: boolean;
  /** Of the command, when it was run for its output. */
  trace: OutputOf<"trace"> | undefined;
}

type Outcome = Diagnosed | { pendingIn: string };

/** Records a sighting of an error and diagnoses it. `signal` says whether the caller is still there to collect that. */
export async function diagnoseError(caller: Caller, args: MaybeWithoutText, signal: AbortSignal): Promise<Outcome> {
  const ran = args.errorText === undefined ? await runForOutput(caller, args) : undefined;
  if (ran?.output.status === "pending") return { pendingIn: ran.project };
  const trace = ran?.output;
  const prepared = await prepareRequest(caller, { ...args, errorText: args.errorText ?? trace?.printed ?? "" });
  const ending = trace && { ending: { status: trace.status ?? "exited", exit_code: trace.exit_code } };
  const request = { ...prepared.request, ...ending };

  const tenant = tenantFor(caller);
  const room = await toResult(() => tenant.reserveStorage(request.failures));
  if (!room.ok && room.error.code === "limit_reached") {
    const findings = await analyseByRules(caller, { ...request, reproObstacle: NO_ROOM }, prepared.choice);
    const diagnosis = { ...findings, notes: [`${NOT_STORED} ${room.error.message}`, ...findings.notes] };
    countFixFromMemory(caller, prepared.choice.project.id, request, findings);
    return { ...prepared, project: prepared.choice.project, diagnosis, cached: false, trace };
  }
  unwrap(room);

  const project = await useProject(caller, prepared.choice);
  const actor = createActor(caller, project.id);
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
  countFixFromMemory(caller, project.id, request, answered.answer);
  return { ...prepared, project, diagnosis: answered.answer, cached: answered.cached, trace };
}

/** An answer also shows a stored fix that it does not offer, such as one that the checkout has already. */
function countFixFromMemory(
  caller: Caller,
  projectId: string | undefined,
  { query }: DebugRequest,
  { fixes, memory }: Findings,
): void {
  const isOffered = fixes.some(({ source }) => source === "memory");
  const offered = isOffered ? memory : { ...memory, fix: undefined, other_fixes: undefined };
  countHandover(caller, projectId, listHandedFixes(query, offered));
}

/** For a call without the error's text: runs the command, recording its calls, and gives what it printed. */
async function runForOutput(caller: Caller, args: MaybeWithoutText): Promise<CheckoutAnswer<OutputOf<"trace">>> {
  const { reproCommand: command, cwd, project, projectRoot } = args;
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
  const classification = classify(request);
  const [findings, screenshot] = await Promise.all([
    analyseByRules(caller, request, choice),
    classification.category === "visual" && checkout
      ? toResult(() => askRelay(caller, choosePageRelay(checkout), "auto_capture", { waitMs: SCREENSHOT_MS }))
      : undefined,
  ]);

  const rootCause = findings.root_cause ?? undefined;
  await noteActivity(caller, choice.project.id, findings.memory.signature, { tool: "debug_investigate", rootCause });
  return { ...prepared, classification, findings, screenshot };
}

async function analyseByRules(caller: Caller, request: DebugRequest, { project }: ProjectChoice): Promise<Findings> {
  const known: Recall = project.id
    ? await tenantFor(caller).memory(project.id, (stub) => stub.recall(request.query))
    : recall(request.query, EMPTY_MEMORY, Date.now());
  const analysis = await analyse(request, { askRelay: (...ask) => askRelay(caller, ...ask), recall: () => known });
  return buildFindings(request, analysis, fitRecall(known, analysis.found));
}

/** Recognises the error, and finds the project and checkout that it is about. */
async function prepareRequest(caller: Caller, args: ErrorDescription): Promise<PreparedRequest> {
  const recognition = recognise(args.errorText);
  const { errors, redacted } = recognition;
  const [error] = errors;
  const { locations } = error;
  const mentioned = [args.cwd ?? "", ...locations.map(({ file }) => file)];
  const choice = await chooseProject(caller, { ...args, mentioned });
  const mayRelay = caller.scopes.includes("relay");
  const checkout = mayRelay ? choice.checkout : undefined;

  const filesWithoutLines = locations.length === 0 ? error.frames.filter(isOwn).map(({ file }) => file) : [];
  const snippetFile = args.filePath ?? locations[0]?.file;
  const file = (args.codeSnippet && checkout && snippetFile && relativeTo(checkout, snippetFile)) || snippetFile;
  const startLine = args.snippetStartLine ?? 1;
  const request: DebugRequest = {
    query: buildQuery(errors),
    headline: error.headline,
    language: toLanguage(args.language) ?? error.language,
    text: redacted,
    failures: listFailures(recognition, mapProjectFiles(choice.checkout ?? { root: args.projectRoot ?? "" }, errors)),
    chain: [error, ...error.causes].map(({ type, message }) => ({ type, message })),
    testName: error.testName,
    locations,
    files: [...(args.files ?? []), ...filesWithoutLines].filter((file) => file !== "" && file.length <= 4096),
    filePath: args.filePath,
    cwd: args.cwd,
    snippet: args.codeSnippet ? { text: redactCode(printable(args.codeSnippet)), startLine, file } : undefined,
    reproCommand: args.reproCommand,
    reproObstacle: args.reproCommand?.includes(REDACTED) ? HOLDS_SECRET : describeAmbiguity(choice),
    expected: args.expected,
    relayId: checkout?.relayId,
  };
  const noCheckoutNote = checkout ? undefined : mayRelay ? NO_RELAY : NO_RELAY_SCOPE;
  return { request, recognition, choice, checkout, noCheckoutNote };
}

function mapProjectFiles(folder: Pick<Checkout, "root" | "typedRoot">, errors: RecognisedError[]): ProjectFiles {
  const printed = isAbsolutePath(folder.root) ? errors.flatMap(({ locations }) => locations[0]?.file ?? []) : [];
  const pairs = printed.map((file) => [file, relativeTo(folder, file) ?? ""] as const);
  return Object.fromEntries(pairs.filter(([, path]) => path !== ""));
}

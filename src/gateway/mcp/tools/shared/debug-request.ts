import type { DebugRequest } from "../../../../analysis/request.ts";
import { isOwn } from "../../../../core/errors/frame.ts";
import { toLanguage } from "../../../../core/errors/language.ts";
import { recognise } from "../../../../core/errors/recognise.ts";
import type { RecognisedError } from "../../../../core/errors/recognition.ts";
import { Failure } from "../../../../core/failure.ts";
import { failuresOf } from "../../../../core/memory/failures.ts";
import { queryOf } from "../../../../core/memory/lookup.ts";
import { type Checkout, isAbsolutePath, relativeTo } from "../../../../core/projects/checkout.ts";
import { LIMITS } from "../../../../core/protocol/debugging.ts";
import type { OutputOf } from "../../../../core/protocol/operations.ts";
import type { ProjectFiles } from "../../../../core/protocol/proof.ts";
import { REDACTED } from "../../../../core/redaction/detector.ts";
import { redactCode } from "../../../../core/redaction/redact.ts";
import { printable } from "../../../../core/text/printable.ts";
import type { CallContext } from "../tool.ts";
import { CLIPPED } from "./parameters.ts";
import { NOT_ENOUGH } from "./pick-up.ts";
import { doubtAbout, findCheckoutToRun, findTarget, type Hints, type Target } from "./target.ts";

const NO_RELAY =
  "No relay is connected for this project, so no local file was read. With `dejabug relay` running in its folder, this answer would hold the source around each line that the error names.";
const NO_RELAY_SCOPE = "This key lacks the relay scope, so no local file was read.";
const HOLDS_SECRET =
  "It holds a credential or personal data, which was redacted. Use debug_probe, which stores nothing.";

interface Arguments extends Hints, Partial<Pick<DebugRequest, "language" | "cwd" | "reproCommand" | "expected">> {
  errorText: string;
  files?: string[] | undefined;
  codeSnippet?: string | undefined;
  snippetStartLine?: number | undefined;
}

interface Prepared {
  request: DebugRequest;
  target: Target;
  /** The one whose files may be read. */
  checkout: Checkout | undefined;
  notes: (string | false | undefined)[];
}

/** Recognises the error, and finds the project and checkout that it is about. */
export async function prepareRequest(args: Arguments, context: CallContext): Promise<Prepared> {
  const recognition = recognise(args.errorText);
  const { errors, redacted, clipped } = recognition;
  const [error] = errors;
  const { locations } = error;
  const target = await findTarget(
    { ...args, mentioned: [args.cwd ?? "", ...locations.map(({ file }) => file)] },
    context,
  );
  const mayRelay = context.principal.scopes.includes("relay");
  const checkout = mayRelay ? target.checkout : undefined;

  const lineless = locations.length === 0 ? error.frames.filter(isOwn).map(({ file }) => file) : [];
  const snippetFile = args.filePath ?? locations[0]?.file;
  const request: DebugRequest = {
    query: queryOf(errors),
    headline: error.headline,
    language: toLanguage(args.language) ?? error.language,
    text: redacted,
    failures: failuresOf(recognition, filesUnder(target.checkout ?? { root: args.projectRoot ?? "" }, errors)),
    chain: [error, ...error.causes].map(({ type, message }) => ({ type, message })),
    testName: error.testName,
    locations,
    files: [...(args.files ?? []), ...lineless].filter((file) => file !== "" && file.length <= 4096),
    filePath: args.filePath,
    cwd: args.cwd,
    snippet: args.codeSnippet
      ? {
          text: redactCode(printable(args.codeSnippet)),
          startLine: args.snippetStartLine ?? 1,
          file: (checkout && snippetFile && relativeTo(checkout, snippetFile)) || snippetFile,
        }
      : undefined,
    reproCommand: args.reproCommand,
    reproObstacle: args.reproCommand?.includes(REDACTED) ? HOLDS_SECRET : doubtAbout(target),
    expected: args.expected,
    relayId: checkout?.relayId,
  };
  return {
    request,
    target,
    checkout,
    notes: [
      error.weakness && `${NOT_ENOUGH} ${error.weakness}`,
      clipped && CLIPPED,
      target.note,
      !checkout && (mayRelay ? NO_RELAY : NO_RELAY_SCOPE),
    ],
  };
}

/** For a call without the error's text: runs the command, recording its calls, and gives what it printed. */
export async function runForOutput(
  { reproCommand: command, cwd, project, projectRoot }: Omit<Arguments, "errorText">,
  context: CallContext,
): Promise<OutputOf<"trace"> & { project: string }> {
  const refuse = (reason: string): Failure => new Failure("invalid_argument", `errorText is needed, since ${reason}`);
  if (command === undefined) throw refuse("there is no reproCommand to run.");
  if (command.includes(REDACTED)) throw refuse("reproCommand holds a credential or personal data, which was redacted.");
  if (!context.principal.scopes.includes("relay")) throw refuse("this key lacks the relay scope to run reproCommand.");
  const target = await findCheckoutToRun({ project, projectRoot, filePath: cwd }, context);
  const input = { command, cwd, waitMs: LIMITS.waitMs };
  const report = await context.tenant.relay(context.principal.user.id, target.checkout.relayId, "trace", input);
  if (report.status !== "pending" && report.printed === undefined)
    throw refuse("reproCommand passed. Nothing was recorded.");
  return { ...report, project: target.project.name };
}

function filesUnder(folder: Pick<Checkout, "root" | "typedRoot">, errors: RecognisedError[]): ProjectFiles {
  const printed = isAbsolutePath(folder.root) ? errors.flatMap(({ locations }) => locations[0]?.file ?? []) : [];
  const pairs = printed.map((file) => [file, relativeTo(folder, file) ?? ""] as const);
  return Object.fromEntries(pairs.filter(([, path]) => path !== ""));
}

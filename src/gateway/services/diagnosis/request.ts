import type { DebugRequest } from "../../../analysis/request.ts";
import { toLanguage } from "../../../core/errors/language.ts";
import { type Recognition, recognise } from "../../../core/errors/recognise.ts";
import type { RecognisedError } from "../../../core/errors/recognition.ts";
import { isOwn } from "../../../core/errors/thrown.ts";
import { listFailures } from "../../../core/memory/failures.ts";
import { buildQuery } from "../../../core/memory/lookup.ts";
import { type Checkout, isAbsolutePath, relativeTo } from "../../../core/projects/checkout.ts";
import type { ProjectFiles } from "../../../core/protocol/proof.ts";
import { REDACTED } from "../../../core/redaction/detector.ts";
import { redactCode } from "../../../core/redaction/redact.ts";
import { printable } from "../../../core/text/printable.ts";
import type { Caller } from "../caller.ts";
import { chooseProject, describeAmbiguity, type ProjectChoice, type ProjectHints } from "../choose-project.ts";

const NO_RELAY =
  "No relay is connected for this project, so no local file was read. With `dejabug relay` running in its folder, this answer would hold the source around each line that the error names.";
const NO_RELAY_SCOPE = "This key lacks the relay scope, so no local file was read.";
const HOLDS_SECRET =
  "It holds a credential or personal data, which was redacted. Use debug_probe, which stores nothing.";

export interface ErrorDescription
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

/** Recognises the error, and finds the project and checkout that it is about. */
export async function prepareRequest(caller: Caller, args: ErrorDescription): Promise<PreparedRequest> {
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
    snippet: args.codeSnippet
      ? {
          text: redactCode(printable(args.codeSnippet)),
          startLine: args.snippetStartLine ?? 1,
          file: (checkout && snippetFile && relativeTo(checkout, snippetFile)) || snippetFile,
        }
      : undefined,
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

import { parsePath } from "../../core/debug/path.ts";
import { isSecretVariable, preview, previewAll } from "../../core/debug/preview.ts";
import { quote } from "../../core/debug/quote.ts";
import { plain, type Variable } from "../../core/debug/value.ts";
import { Failure } from "../../core/failure.ts";
import { REDACTED } from "../../core/redaction/detector.ts";
import type { Frame, Halt } from "../debug/debuggee.ts";
import { formatFrame } from "../debug/targets/state.ts";
import type { Operation } from "./operation.ts";

const VALUE_CHARS = 6_000;
const ERROR_CHARS = 1_000;

export const readVariables: Operation<"read_variables"> = async (
  { targets, sources },
  { name, frame: index, path },
) => {
  const halt = targets.get(name).requireHalt();
  const frame = requireFrame(halt, index);
  const mentioned = await sources.listNamesNear(frame);
  const read = path ? readMembers(halt, index, path) : halt.locals(index, mentioned);
  const variables = previewAll(await read.catch(rethrowRedacted), VALUE_CHARS, mentioned);
  return {
    output: {
      name,
      frame: formatFrame(frame, index),
      source: path ? undefined : await sources.showAround(frame),
      variables,
    },
    did: `read ${path ?? "the variables"} at ${frame.path}:${frame.line} in ${name}`,
  };
};

export const evaluate: Operation<"evaluate"> = async ({ grants, targets, report }, { name, frame, expression }) => {
  await grants.requireAll("An expression");
  const halt = targets.get(name).requireHalt();
  requireFrame(halt, frame);
  report(`evaluating ${expression} in ${name}`);
  const value = await halt.evaluate(frame, expression).catch(rethrowRedacted);
  return { output: { name, value: preview({ name: expression, value }, VALUE_CHARS) }, did: "sent its value" };
};

async function readMembers(halt: Halt, frame: number, path: string): Promise<Variable[]> {
  const steps = parsePath(path);
  const value = await halt.lookUp(frame, steps);
  // Redaction goes by name. So a member of a secret is shown under the secret's name, and an element under its list's.
  const secret = steps.find(isSecretVariable);
  if (secret) return [{ name: secret, value: value.kind === "plain" ? plain(REDACTED) : value }];
  const name = steps.findLast((step) => !/^\d+$/.test(step)) ?? path;
  if (value.kind !== "record" || !value.members?.length) return [{ name, value }];
  const more: Variable[] = value.omitted ? [{ name: "(more)", value: plain(String(value.omitted)) }] : [];
  return [...value.members, ...more];
}

function requireFrame({ frames }: Halt, index: number): Frame {
  const frame = frames[index];
  if (frame) return frame;
  if (frames.length === 0)
    throw new Failure("not_found", "The program is not in any of the project's own code. Step or resume.");
  throw new Failure("invalid_argument", `There is no frame ${index}. They go from 0 to ${frames.length - 1}.`);
}

/** Redacts an error's message, since what an expression throws can hold a secret like any value. */
function rethrowRedacted(error: unknown): never {
  throw error instanceof Failure ? new Failure(error.code, quote(error.message, ERROR_CHARS)) : error;
}

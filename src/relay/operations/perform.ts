import { Failure, messageOf, type Result } from "../../core/failure.ts";
import type { Ask } from "../../core/protocol/messages.ts";
import { isOperation, type OperationName, SCHEMAS } from "../../core/protocol/operations.ts";
import type { Root } from "../root.ts";
import { gatherEvidence } from "./gather-evidence.ts";
import type { Operation } from "./operation.ts";
import { readFile } from "./read-file.ts";

const HANDLERS: { [Name in OperationName]: Operation<Name> } = {
  read_file: readFile,
  gather_evidence: gatherEvidence,
};

/** Does what the gateway asks, if the grants allow it. The gateway is not trusted to ask nicely. */
export async function perform(
  root: Root,
  { operation, input }: Ask,
  report: (line: string) => void,
): Promise<Result<unknown>> {
  try {
    if (!isOperation(operation)) {
      throw new Failure(
        "unsupported",
        `This relay does not know the operation ${operation}. Update Dejabug on its machine.`,
      );
    }
    const { output, did } = await run(root, operation, input);
    report(did);
    return { ok: true, value: output };
  } catch (error) {
    report(`declined ${operation}: ${messageOf(error)}`);
    const { code, message } =
      error instanceof Failure
        ? error
        : new Failure("internal", "The relay met a fault of its own. Its terminal says more.");
    return { ok: false, error: { code, message } };
  }
}

function run<Name extends OperationName>(root: Root, name: Name, sent: unknown): ReturnType<Operation<Name>> {
  const input = SCHEMAS[name].input.safeParse(sent);
  if (!input.success) throw new Failure("invalid_argument", `The relay could not make sense of this ${name} request.`);
  return HANDLERS[name](root, input.data);
}
